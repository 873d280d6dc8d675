package devtools

import "encoding/json"

// The commands of the browser's session.
const (
	GetVersion            Method[None, Version]          = "Browser.getVersion"
	SetDownloadBehavior   Method[DownloadBehavior, None] = "Browser.setDownloadBehavior"
	SetPermission         Method[Permission, None]       = "Browser.setPermission"
	CreateBrowserContext  Method[Proxy, BrowserContext]  = "Target.createBrowserContext"
	DisposeBrowserContext Method[BrowserContext, None]   = "Target.disposeBrowserContext"
	CreateTarget          Method[NewTarget, Target]      = "Target.createTarget"
	AttachToTarget        Method[Attachment, Attached]   = "Target.attachToTarget"
	EnableFetch           Method[Interception, None]     = "Fetch.enable"
	ContinueRequest       Method[RequestRef, None]       = "Fetch.continueRequest"
	ContinueWithAuth      Method[Authentication, None]   = "Fetch.continueWithAuth"
	FulfillRequest        Method[Fulfillment, None]      = "Fetch.fulfillRequest"
)

// The commands of a page's session.
const (
	EnablePage        Method[None, None]             = "Page.enable"
	EnableNetwork     Method[None, None]             = "Network.enable"
	EnableRuntime     Method[None, None]             = "Runtime.enable"
	EnableLog         Method[None, None]             = "Log.enable"
	SetDeviceMetrics  Method[DeviceMetrics, None]    = "Emulation.setDeviceMetricsOverride"
	SetTouchEmulation Method[Switch, None]           = "Emulation.setTouchEmulationEnabled"
	SetEmulatedMedia  Method[Media, None]            = "Emulation.setEmulatedMedia"
	SetUserAgent      Method[UserAgent, None]        = "Emulation.setUserAgentOverride"
	Navigate          Method[Destination, Navigated] = "Page.navigate"
	HandleDialog      Method[DialogAnswer, None]     = "Page.handleJavaScriptDialog"
	CaptureScreenshot Method[Capture, Screenshot]    = "Page.captureScreenshot"
	Evaluate          Method[Evaluation, Evaluated]  = "Runtime.evaluate"
)

// None is no parameters, or no result.
type None struct{}

// Version is the browser's.
type Version struct {
	Product string `json:"product"` // such as Chrome/120.0.6099.71
}

// A BrowserContext is like a private window: it shares no cookies, storage or cache, and keeps none.
type BrowserContext struct {
	ID string `json:"browserContextId"`
}

// A Proxy is where a context sends its connections. The zero value leaves that to the machine's settings.
type Proxy struct {
	Server string `json:"proxyServer,omitempty"`
	Bypass string `json:"proxyBypassList,omitempty"`
}

// DownloadBehavior says what a context does with downloads.
type DownloadBehavior struct {
	BrowserContext
	Behavior string `json:"behavior"`
}

// A Permission is an origin's, in one context.
type Permission struct {
	BrowserContext
	Origin  string         `json:"origin"`
	Of      PermissionName `json:"permission"`
	Setting string         `json:"setting"`
}

// A PermissionName is one of the web's Permissions API.
type PermissionName struct {
	Name string `json:"name"`
}

// NewTarget asks for a page.
type NewTarget struct {
	BrowserContext
	URL string `json:"url"`
}

// A Target is a page. Its main frame has the same id.
type Target struct {
	ID string `json:"targetId"`
}

// An Attachment asks for a session with a target.
type Attachment struct {
	Target
	Flatten bool `json:"flatten"`
}

// Attached names a new session.
type Attached struct {
	SessionID string `json:"sessionId"`
}

// Interception pauses every request until it is continued or fulfilled.
type Interception struct {
	HandleAuthRequests bool `json:"handleAuthRequests"`
}

// A RequestRef names a request.
type RequestRef struct {
	RequestID string `json:"requestId"`
}

// Authentication answers a server that asks for a password.
type Authentication struct {
	RequestRef
	Answer Credentials `json:"authChallengeResponse"`
}

// Credentials have the Response ProvideCredentials or CancelAuth.
type Credentials struct {
	Response string `json:"response"`
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`
}

// A Fulfillment answers a request in place of a server.
type Fulfillment struct {
	RequestRef
	Status  int    `json:"responseCode"`
	Headers []Pair `json:"responseHeaders,omitempty"`
	Body    []byte `json:"body,omitempty"`
}

// A Pair is a header, a media feature or a property.
type Pair struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// DeviceMetrics describe a screen, in CSS pixels.
type DeviceMetrics struct {
	Width        int  `json:"width"`
	Height       int  `json:"height"`
	ScreenWidth  int  `json:"screenWidth"`
	ScreenHeight int  `json:"screenHeight"`
	PixelRatio   int  `json:"deviceScaleFactor"`
	Mobile       bool `json:"mobile"`
}

// A Switch turns something on or off.
type Switch struct {
	Enabled bool `json:"enabled"`
}

// Media sets what media queries see.
type Media struct {
	Features []Pair `json:"features"`
}

// UserAgent is what the browser calls itself.
type UserAgent struct {
	UserAgent string `json:"userAgent"`
}

// A Destination is where to navigate.
type Destination struct {
	URL string `json:"url"`
}

// Navigated comes once the server has answered, or has failed to.
type Navigated struct {
	ErrorText string `json:"errorText"`
}

// A DialogAnswer closes a dialog.
type DialogAnswer struct {
	Accept bool `json:"accept"`
}

// Capture asks for a PNG.
type Capture struct {
	Clip           Clip `json:"clip"`
	BeyondViewport bool `json:"captureBeyondViewport"`
}

// A Clip is a part of the page, in CSS pixels. The picture has its size times Scale times the device's pixel ratio.
type Clip struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
	Scale  float64 `json:"scale"`
}

// A Screenshot is a PNG.
type Screenshot struct {
	Data []byte `json:"data"`
}

// An Evaluation is JavaScript to run in a page.
type Evaluation struct {
	Expression    string `json:"expression"`
	ReturnByValue bool   `json:"returnByValue"`
}

// Evaluated is an expression's value, or what it threw.
type Evaluated struct {
	Result Object     `json:"result"`
	Thrown *Exception `json:"exceptionDetails"`
}

// An Object is a JavaScript value. A primitive has a Value, and most others a Description.
type Object struct {
	Type        string          `json:"type"`
	Value       json.RawMessage `json:"value"`
	Description string          `json:"description"`
	Preview     struct {
		Properties []Pair `json:"properties"` // the first few
	} `json:"preview"`
}
