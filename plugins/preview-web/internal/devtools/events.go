package devtools

// The events of the browser's session.
const (
	RequestPaused Event[RequestEvent] = "Fetch.requestPaused"
	AuthRequired  Event[Challenge]    = "Fetch.authRequired"
)

// The events of a page's session.
const (
	RequestWillBeSent   Event[RequestEvent]  = "Network.requestWillBeSent"
	ResponseReceived    Event[ResponseEvent] = "Network.responseReceived"
	LoadingFinished     Event[RequestRef]    = "Network.loadingFinished"
	LoadingFailed       Event[Failure]       = "Network.loadingFailed"
	WebSocketCreated    Event[None]          = "Network.webSocketCreated"
	FrameStoppedLoading Event[Frame]         = "Page.frameStoppedLoading"
	DialogOpening       Event[Dialog]        = "Page.javascriptDialogOpening"
	ConsoleCalled       Event[ConsoleCall]   = "Runtime.consoleAPICalled"
	ExceptionThrown     Event[Thrown]        = "Runtime.exceptionThrown"
	LogEntryAdded       Event[Logged]        = "Log.entryAdded"
	TargetCrashed       Event[None]          = "Inspector.targetCrashed"
)

// A Frame is a page's main frame, or an iframe.
type Frame struct {
	FrameID string `json:"frameId"`
}

// A RequestEvent announces a request. A redirect announces it again.
type RequestEvent struct {
	RequestRef
	Frame
	LoaderID string `json:"loaderId"` // empty for a worker's
	Type     string `json:"type"`     // such as Document or Image; only in RequestWillBeSent
	Request  struct {
		URL string `json:"url"`
	} `json:"request"`
}

// A Challenge is a demand for a password.
type Challenge struct {
	RequestRef
	From struct {
		Source string `json:"source"` // Server or Proxy
		Origin string `json:"origin"`
	} `json:"authChallenge"`
}

// A ResponseEvent says that a response's headers have come.
type ResponseEvent struct {
	RequestRef
	Response struct {
		Status int `json:"status"`
	} `json:"response"`
}

// A Failure is a request that did not get its whole response.
type Failure struct {
	RequestRef
	ErrorText     string `json:"errorText"`
	BlockedReason string `json:"blockedReason"`
	Canceled      bool   `json:"canceled"`
}

// A Dialog stops its page until it is answered.
type Dialog struct {
	Type    string `json:"type"` // alert, confirm, prompt or beforeunload
	Message string `json:"message"`
}

// A ConsoleCall is a call of a method of console.
type ConsoleCall struct {
	Type string   `json:"type"`
	Args []Object `json:"args"`
}

// Thrown carries an exception that nothing caught.
type Thrown struct {
	Details Exception `json:"exceptionDetails"`
}

// An Exception is a thrown value, and where it was thrown.
type Exception struct {
	Text  string `json:"text"` // such as "Uncaught (in promise)"
	Value Object `json:"exception"`
	URL   string `json:"url"`
	Line  int    `json:"lineNumber"` // from 0
}

// Logged carries what the browser itself writes to the console.
type Logged struct {
	Entry struct {
		Source string `json:"source"`
		Level  string `json:"level"`
		Text   string `json:"text"`
	} `json:"entry"`
}
