// Keeps a page as the server has it. What has not changed is left alone, so a clip plays on and the scroll position
// holds. An element with data-parts is updated child by child; any other is replaced whole when its HTML changes.

const intervalMs = 500;

/**
 * The HTML that each part arrived as. The reader changes the part itself, as by opening a details element.
 * @type {WeakMap<Element, string>}
 */
const keys = new WeakMap();

/**
 * @param {Element} part
 * @returns {string}
 */
function keyOf(part) {
	return part.getAttribute("data-parts") ?? part.outerHTML;
}

/**
 * @param {Element} part
 * @returns {Element}
 */
function remember(part) {
	keys.set(part, keyOf(part));
	if (part.hasAttribute("data-parts")) {
		for (const child of part.children) remember(child);
	}
	return part;
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 * @returns {void}
 */
function update(shown, fresh) {
	const old = new Map([...shown.children].map((part) => [keys.get(part), part]));
	const wanted = [...fresh.children].map((part) => {
		const key = keyOf(part);
		const kept = old.get(key);
		old.delete(key);
		if (kept?.hasAttribute("data-parts")) update(kept, part);
		return kept ?? remember(document.importNode(part, true));
	});
	for (const part of [...shown.children]) {
		if (!wanted.includes(part)) part.remove();
	}
	wanted.forEach((part, i) => {
		if (shown.children[i] !== part) shown.insertBefore(part, shown.children[i] ?? null);
	});
}

/**
 * @param {HTMLElement} main
 * @param {HTMLElement} trouble says why the page may be out of date
 * @returns {Promise<never>}
 */
async function follow(main, trouble) {
	remember(main);
	let version = "";
	for (;;) {
		await new Promise((resolve) => setTimeout(resolve, intervalMs));
		if (document.hidden) continue;
		let problem = "";
		try {
			const response = await fetch(location.href, { cache: "no-store", headers: { "If-None-Match": version } });
			if (response.ok) {
				const page = new DOMParser().parseFromString(await response.text(), "text/html");
				update(main, page.querySelector("main") ?? main);
				document.title = page.title;
				version = response.headers.get("ETag") ?? "";
			} else if (response.status !== 304) {
				problem = `Not updating: ${await response.text()}`;
			}
		} catch {
			problem = "Not updating: flow is no longer serving this page.";
		}
		if (trouble.textContent !== problem) trouble.textContent = problem;
	}
}

const main = document.querySelector("main");
const trouble = document.getElementById("trouble");
if (main && trouble) await follow(main, trouble);
