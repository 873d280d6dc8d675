package dashboard

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/preview"
)

// ownFolders are the parts of a run's folder that are served. Worktrees are not: they hold copies of .env.
var ownFolders = []string{"files", "logs", "previews", "calls", "values"}

// openOwn opens a file or folder of a run. No link leads out of the part that it is in.
func openOwn(runFolder, name string) (*os.File, fs.FileInfo, error) {
	missing := notFoundError(fmt.Sprintf("The run has no file %q of its own.", name))
	part, rest, _ := strings.Cut(name, "/")
	info, err := os.Lstat(path.Join(runFolder, part))
	if err != nil || !info.IsDir() || !slices.Contains(ownFolders, part) {
		return nil, nil, missing
	}
	root, err := os.OpenRoot(path.Join(runFolder, part))
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	file, err := root.OpenFile(cmp.Or(rest, "."), os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO would wait for a writer
	if err != nil {
		return nil, nil, missing
	}
	info, err = file.Stat()
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		file.Close()
		return nil, nil, missing
	}
	return file, info, nil
}

// FileURL is that of a file's page, and RawURL that of its bytes. Both are empty for no file.
func (r *run) FileURL(name string) string { return r.urlOf("/files/", name) }
func (r *run) RawURL(name string) string  { return r.urlOf("/raw/", name) }

func (r *run) urlOf(view, name string) string {
	if name == "" {
		return ""
	}
	return r.URL() + view + escapePath(name)
}

// Attached returns the run's copies of pictures.
func (r *run) Attached(images []event.Image) (attached []media) {
	for _, image := range images {
		picture := preview.Artifact{Label: path.Base(image.Path), MediaType: image.MediaType}
		attached = append(attached, media{Artifact: picture, URL: r.RawURL(image.File), CanVisit: true})
	}
	return attached
}

// mediaOf goes by the extension. Whatever is no picture or clip is text.
func mediaOf(name string) media {
	types := map[string]string{
		".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif", ".webp": "image/webp",
		".svg": "image/svg+xml", ".mp4": "video/mp4", ".webm": "video/webm",
	}
	mediaType := cmp.Or(types[strings.ToLower(path.Ext(name))], "text/plain")
	return media{Artifact: preview.Artifact{Label: path.Base(name), MediaType: mediaType}, CanVisit: true}
}

func (d *Dashboard) serveRaw(w http.ResponseWriter, request *http.Request) {
	name := request.PathValue("path")
	var folder string
	err := d.recent.with(d.history, request.PathValue("id"), func(r *run) error {
		folder = r.Folder
		return nil
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	file, info, err := openOwn(folder, name)
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	defer file.Close()
	if info.IsDir() {
		http.Error(w, "This is a folder.", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", mediaOf(name).contentType())
	http.ServeContent(w, request, "", info.ModTime(), file)
}

// A fileView is a page of a folder's entries or of a file's text, or else a picture.
type fileView struct {
	Run     *run
	Path    string
	Parents []string // the paths of the folders above it
	Info    fs.FileInfo
	Window  window

	Entries   []fs.FileInfo
	Media     *media
	Text      string
	Binary    bool
	Following bool // the end, as it grows
}

// IsLog says whether the file is what a program has printed.
func (v fileView) IsLog() bool { return strings.HasPrefix(v.Path, "logs/") }

// Of returns the path of an entry.
func (v fileView) Of(entry fs.FileInfo) string { return path.Join(v.Path, entry.Name()) }

func filePage(r *run, request *http.Request) (_ []byte, err error) {
	view := fileView{Run: r, Path: strings.TrimSuffix(request.PathValue("path"), "/")}
	if view.Path == "" {
		for _, name := range ownFolders {
			if info, err := os.Lstat(path.Join(r.Folder, name)); err == nil {
				view.Entries = append(view.Entries, info)
			}
		}
		return render(dashboardKit(), "file", "Files", view)
	}
	for parent := path.Dir(view.Path); parent != "." && parent != "/"; parent = path.Dir(parent) {
		view.Parents = slices.Insert(view.Parents, 0, parent)
	}
	file, info, err := openOwn(r.Folder, view.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	switch m := mediaOf(view.Path); {
	case info.IsDir():
		err = view.list(file, from(request, 0))
	case m.IsImage() || m.IsVideo():
		m.URL, view.Media, view.Info = r.RawURL(view.Path), &m, info
	case view.IsLog():
		err = view.read(file, info, from(request, atEnd))
	default:
		err = view.read(file, info, from(request, 0))
	}
	if err != nil {
		return nil, err
	}
	return render(dashboardKit(), "file", path.Base(view.Path), view)
}

func (v *fileView) list(folder *os.File, start int64) error {
	const pageSize = 200
	entries, err := folder.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	v.Window = newWindow(int64(len(entries)), pageSize, start)
	for _, entry := range entries[v.Window.From:v.Window.To] {
		if info, err := entry.Info(); err == nil { // or else it has just gone
			v.Entries = append(v.Entries, info)
		}
	}
	return err
}

// read takes one page of a file of any size. Pages meet at the ends of lines, and lose no byte between them.
func (v *fileView) read(file *os.File, info fs.FileInfo, start int64) error {
	const longestLine = 4 << 10
	v.Info, v.Window, v.Following = info, newWindow(info.Size(), longestText, start), start == atEnd
	content := make([]byte, min(v.Window.To+longestLine, info.Size())-v.Window.From)
	n, err := file.ReadAt(content, v.Window.From)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	content = content[:n]
	nextBreak := func(at int) int {
		at = min(at, len(content))
		if i := bytes.IndexByte(content[at:min(len(content), at+longestLine)], '\n'); i >= 0 {
			return at + i + 1
		}
		for limit := min(len(content), at+utf8.UTFMax-1); at < limit && !utf8.RuneStart(content[at]); {
			at++
		}
		return at
	}
	first, end := 0, nextBreak(int(v.Window.To-v.Window.From))
	if v.Window.From > 0 {
		first = min(nextBreak(0), end)
	}
	if v.Window.From+int64(end) == info.Size() {
		v.Window.To = info.Size() // the last line has left nothing for a later page
	}
	v.Text = string(content[first:end])
	v.Binary = !v.IsLog() && strings.Contains(v.Text, "\x00")
	return nil
}
