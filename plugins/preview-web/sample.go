package web

import "github.com/flow/flow/sdk"

// sample is a page whose colour is in a file of its own.
func sample() []sdk.SampleFile {
	const head = `<!doctype html><meta name="viewport" content="width=device-width">` +
		`<link rel="stylesheet" href="style.css">`
	return []sdk.SampleFile{
		{
			Name:    "index.html",
			Content: []byte(head + `<hr style="border: 20px solid">`),
			Changed: []byte(head + `<hr style="border: 80px solid">`),
			Broken:  []byte(`<script>location.replace("absent.html")</script>`),
		},
		{Name: "style.css", Content: []byte("html { background: red }"), Changed: []byte("html { background: blue }")},
	}
}
