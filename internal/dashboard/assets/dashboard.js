// The dashboard's controls. Each changes the URL or asks the server, and the page then follows as it always does.

/** @returns {void} */
function refresh() {
	document.dispatchEvent(new Event("refresh"));
}

/**
 * Puts a filter or a scrubber in the URL. A scrubber at its end follows new frames.
 * @param {HTMLInputElement | HTMLSelectElement} control
 * @returns {void}
 */
function remember(control) {
	const url = new URL(location.href);
	const scrubs = control instanceof HTMLInputElement && control.type === "range";
	if (!scrubs) url.searchParams.delete("from");
	if (control.value === (scrubs ? control.max : "")) url.searchParams.delete(control.name);
	else url.searchParams.set(control.name, control.value);
	if (control instanceof HTMLSelectElement) history.pushState(null, "", url);
	else history.replaceState(null, "", url);
	refresh();
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLButtonElement} button
 * @returns {Promise<void>}
 */
async function act(form, button) {
	const said = form.querySelector("output");
	if (!said || form.ariaBusy) return;
	const body = new URLSearchParams();
	for (const [name, value] of new FormData(form, button)) body.append(name, String(value));
	form.ariaBusy = "true";
	said.value = "";
	said.classList.remove("unheard");
	try {
		const headers = { Authorization: `Bearer ${localStorage.getItem("token")}` };
		const response = await fetch(button.formAction, { method: "POST", headers, body });
		said.classList.toggle("bad", !response.ok);
		said.value = await response.text();
		if (response.ok) document.dispatchEvent(new CustomEvent("acted", { detail: { form, button } }));
		const newRun = response.headers.get("Location");
		if (newRun) return location.assign(newRun);
	} catch {
		said.classList.add("bad", "unheard");
		said.value = "flow ui does not answer. Start it again, and see how the run stands.";
	}
	form.ariaBusy = null;
	// The form is about to give way to another, and would take the focus with it.
	if (!said.value) document.querySelector("h1")?.focus({ preventScroll: true });
	refresh();
}

/** The forms that the reader has had time to see. */
const seen = new WeakSet(document.forms);

// A form that has just appeared may be under the second half of a double click, so it takes none for a moment.
document.addEventListener("followed", () => {
	for (const form of [...document.forms].filter((form) => !seen.has(form))) {
		seen.add(form);
		form.ariaBusy = "true";
		setTimeout(() => (form.ariaBusy = null), 1000);
	}
	for (const notice of document.querySelectorAll("output.unheard")) notice.textContent = "";
});

// A form that has led to another page is still busy when the reader comes back to it.
addEventListener("pageshow", ({ persisted }) => {
	if (persisted) for (const form of document.forms) form.ariaBusy = null;
});

document.addEventListener("click", (event) => {
	if (event.detail > 1 && event.target instanceof Element && event.target.closest("[formaction]")) {
		event.preventDefault();
	}
});

document.addEventListener("input", ({ target }) => {
	if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement)) return;
	if (target.matches(".wipe")) target.parentElement?.parentElement?.style.setProperty("--wipe", `${target.value}%`);
	else if (target.matches("[data-in-url]")) remember(target);
});

document.addEventListener("submit", (event) => {
	event.preventDefault();
	const { target: form, submitter: button } = event;
	if (form instanceof HTMLFormElement && button instanceof HTMLButtonElement) void act(form, button);
});

document.addEventListener("keydown", (event) => {
	const search = document.querySelector("input[type=search]");
	if (event.key !== "/" || !(search instanceof HTMLElement) || document.activeElement === search) return;
	event.preventDefault();
	search.focus();
});

// Controls keep what was chosen in them, so going back to other filters takes a new page.
let query = location.search;
document.addEventListener("refresh", () => (query = location.search));
addEventListener("popstate", () => location.search === query || location.reload());
