// Fetches the lines of a large diff as its reader comes to them, and lets the arrow keys move among lines.

/**
 * Puts the next lines of a file in place of the button that stands for them.
 * @param {Element} button
 * @returns {Promise<void>}
 */
async function fetchLines(button) {
	if (button.ariaBusy) return;
	button.ariaBusy = "true";
	try {
		const headers = { Authorization: `Bearer ${localStorage.getItem("token")}` };
		const response = await fetch(button.getAttribute("data-from") ?? "", { headers });
		const text = await response.text();
		if (response.ok) button.outerHTML = text;
		else button.textContent = text;
	} catch {
		button.textContent = "These lines could not be fetched. Try again.";
	}
	button.ariaBusy = null;
}

// A file's own box is watched, since the browser does not lay out what is in one that is out of sight.
const nearby = new IntersectionObserver(
	(entries) => {
		for (const { target } of entries.filter((entry) => entry.isIntersecting)) begin(target);
	},
	{ rootMargin: "600px" },
);

/**
 * @param {Element} file
 * @returns {void}
 */
function begin(file) {
	const button = file.matches("[open]") && file.querySelector("[data-when-near]");
	if (button) void fetchLines(button);
}

/** @returns {void} */
function watchFiles() {
	for (const file of document.getElementsByClassName("patch")) nearby.observe(file); // which knows those that it has
}

document.addEventListener("click", ({ target }) => {
	if (!(target instanceof Element)) return;
	if (target.matches(".more")) void fetchLines(target);
	const link = target.closest(".file-list a");
	if (link instanceof HTMLAnchorElement) document.querySelector(link.hash)?.setAttribute("open", "");
	const opened = link instanceof HTMLAnchorElement ? document.querySelector(link.hash) : target.closest(".patch");
	if (opened) setTimeout(() => begin(opened)); // a click on its heading opens it only after this
});

document.addEventListener("keydown", (event) => {
	const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
	const from = event.target;
	if (!step || !(from instanceof Element) || !from.matches(".question :is(.lines, .line > button)")) return;
	const lines = [...(from.closest(".lines")?.querySelectorAll(".line > button") ?? [])];
	const next = lines[lines.indexOf(from) + step];
	if (!(next instanceof HTMLElement)) return;
	event.preventDefault();
	next.focus();
});

document.addEventListener("followed", watchFiles);
watchFiles();
