package blender

import "github.com/flow/flow/sdk"

// sample is a pyramid whose colour is in a file of its own.
func sample() []sdk.SampleFile {
	const (
		base  = "mtllib paint.mtl\nusemtl paint\nv -1 0 -1\nv 1 0 -1\nv 1 0 1\nv -1 0 1\n"
		faces = "f 1 2 3 4\nf 2 1 5\nf 3 2 5\nf 4 3 5\nf 1 4 5\n"
	)
	return []sdk.SampleFile{
		{
			Name:    "pyramid.obj",
			Content: []byte(base + "v 0 1 0\n" + faces),
			Changed: []byte(base + "v 0 3 0\n" + faces),
			Broken:  []byte("This is no mesh.\n"),
		},
		{Name: "paint.mtl", Content: []byte("newmtl paint\nKd 1 0 0\n"), Changed: []byte("newmtl paint\nKd 0 0 1\n")},
	}
}
