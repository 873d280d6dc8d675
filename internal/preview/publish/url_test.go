package publish

import "testing"

func TestCredentialsAreHidden(t *testing.T) {
	r := Request{Project: "https://me:long%20password@host/a?page=2&api_key=0123456789#access_token=abc"}
	for text, want := range map[string]string{
		r.Project:                            "https://host/a?page=2&api_key=REDACTED#access_token=REDACTED",
		"flow --against 'http://u:p@w@b/' x": "flow --against 'http://b/' x",
		"http://host/@scope/a?author=me":     "http://host/@scope/a?author=me",
		"long password, 0123456789, abc":     "REDACTED, REDACTED, abc",
		`{"a":"http://h?x=1\u0026sig=s"}`:    `{"a":"http://h?x=1\u0026sig=REDACTED"}`,
	} {
		if got := r.hide(text); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}
