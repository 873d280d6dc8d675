// Keeps a page as the server has it. Nodes are changed in place, so a clip plays on, and the scroll position, the focus,
// open panels and half-typed text all hold. A "refresh" event on the document asks for an update at once,
// and a "followed" event says that the server has answered.

const intervalMs = 400;

/** The attributes that are the reader's to change. */
const readers = new Set(["open", "style", "aria-busy"]);

/** The elements whose content is a script's to change. */
const scripted = "output, [data-kept]";

/**
 * A node stays the same node for as long as it has the same key, so no script may change its first class.
 * @param {Node} node
 * @returns {string}
 */
function keyOf(node) {
	return node instanceof Element ? node.id || `${node.nodeName}.${node.classList[0]}` : node.nodeName;
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 * @returns {void}
 */
function updateAttributes(shown, fresh) {
	for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
		const value = fresh.getAttribute(name);
		if (readers.has(name) || value === shown.getAttribute(name)) continue;
		if (value === null) shown.removeAttribute(name);
		else shown.setAttribute(name, value);
	}
}

/**
 * A video stops and rewinds when it gets another clip. This has it go on from the same moment.
 * @param {HTMLVideoElement} video
 * @param {string | null} source
 * @returns {void}
 */
function playOn(video, source) {
	if (source === null || source === video.getAttribute("src")) return;
	const { paused, currentTime } = video;
	video.src = source;
	video.currentTime = currentTime;
	// The promise fails if yet another clip arrives first, and that one is then played.
	if (!paused) video.play().catch(() => {});
}

/**
 * @param {Node} shown
 * @param {Node} fresh
 * @returns {void}
 */
function update(shown, fresh) {
	if (shown instanceof Element && shown.matches(scripted)) return;
	if (shown.isEqualNode(fresh)) return;
	if (!(shown instanceof Element && fresh instanceof Element)) {
		shown.nodeValue = fresh.nodeValue;
		return;
	}
	if (shown instanceof HTMLVideoElement) playOn(shown, fresh.getAttribute("src"));
	updateAttributes(shown, fresh);
	const unused = Map.groupBy(shown.childNodes, keyOf);
	const wanted = [...fresh.childNodes].map((child) => {
		const kept = unused.get(keyOf(child))?.shift();
		if (kept) update(kept, child);
		return kept ?? document.importNode(child, true);
	});
	for (const child of [...unused.values()].flat()) child.remove();
	// An element that is moved loses its focus and its scroll position, so text makes way for it.
	let place = shown.firstChild;
	for (const child of wanted) {
		while (child instanceof Element && child.parentNode && place instanceof Text) place = place.nextSibling;
		if (child === place) place = place.nextSibling;
		else shown.insertBefore(child, place);
	}
}

/**
 * @param {HTMLElement} main
 * @param {HTMLElement} trouble says why the page may be out of date
 * @returns {Promise<never>}
 */
async function follow(main, trouble) {
	let version = "";
	let wake = () => {};
	/** @returns {Promise<void>} */
	const nextRefresh = () => new Promise((resolve) => (wake = resolve));
	document.addEventListener("refresh", () => wake());
	document.addEventListener("visibilitychange", () => wake());
	for (let asked = nextRefresh(); ; ) {
		// A hidden page still has a title to keep true, but can take its time.
		const pauseMs = document.hidden ? 20 * intervalMs : intervalMs;
		await Promise.race([asked, new Promise((resolve) => setTimeout(resolve, pauseMs))]);
		asked = nextRefresh();
		let problem = "";
		try {
			// The token, unlike the cookie, also reaches a server that has been started again.
			const headers = { "If-None-Match": version, Authorization: `Bearer ${localStorage.getItem("token")}` };
			const response = await fetch(location.href, { cache: "no-store", headers });
			if (response.ok) {
				const page = new DOMParser().parseFromString(await response.text(), "text/html");
				update(main, page.querySelector("main") ?? main);
				document.title = page.title;
				version = response.headers.get("ETag") ?? "";
			} else if (response.status !== 304 && !main.querySelector("#problem")) {
				problem = `Not updating: ${await response.text()}`;
			}
		} catch {
			problem = "Not updating: flow is no longer serving this page.";
		}
		if (trouble.textContent !== problem) trouble.textContent = problem;
		if (!problem) document.dispatchEvent(new Event("followed"));
	}
}

const main = document.querySelector("main");
const trouble = document.getElementById("trouble");
if (main && trouble) await follow(main, trouble);
