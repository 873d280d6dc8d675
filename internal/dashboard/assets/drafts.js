// Keeps what is typed into a form until it has been sent: its text, and the comments on lines of its changes.
// Local storage has the draft, and the page is made to show it, so it outlasts a reload and is the same in every tab.

/**
 * @typedef {object} LineComment
 * @property {string} path
 * @property {number} line its number after the change, or for a removed line the negative of its number before
 * @property {string} code
 * @property {string} text
 */

/** @typedef {{about: string, text: string, comments: LineComment[]}} Draft */

/**
 * @param {HTMLFormElement} form
 * @returns {Draft} an empty one if what is stored is about another question
 */
function load(form) {
	const about = form.dataset.about ?? "";
	/** @type {Draft | null} */
	const stored = JSON.parse(localStorage.getItem(`draft:${form.dataset.draft}`) ?? "null");
	return stored?.about === about ? stored : { about, text: "", comments: [] };
}

/**
 * @param {HTMLFormElement} form
 * @param {(draft: Draft) => void} change
 * @returns {void}
 */
function edit(form, change) {
	const draft = load(form);
	change(draft);
	localStorage.setItem(`draft:${form.dataset.draft}`, JSON.stringify(draft));
	show(form);
}

/**
 * @param {LineComment} comment
 * @returns {string}
 */
function idOf({ path, line, code }) {
	return JSON.stringify([path, line, code]);
}

/**
 * @param {HTMLElement} numbers the button at the start of a line
 * @returns {LineComment}
 */
function commentAt(numbers) {
	return {
		path: numbers.closest(".patch")?.getAttribute("data-path") ?? "",
		line: Number(numbers.dataset.new) || -Number(numbers.dataset.old),
		code: numbers.nextElementSibling?.textContent ?? "",
		text: "",
	};
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Node[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, properties, ...children) {
	const element = Object.assign(document.createElement(tag), properties);
	element.append(...children);
	return element;
}

/**
 * @param {HTMLFormElement} form
 * @param {string} id
 * @returns {HTMLButtonElement}
 */
function removeButton(form, id) {
	const onclick = () => edit(form, (draft) => (draft.comments = draft.comments.filter((c) => idOf(c) !== id)));
	return make("button", { type: "button", textContent: "✕", ariaLabel: "Remove the comment", onclick });
}

/**
 * Returns the box of a comment, which it puts below its line if that is on the page and still reads the same.
 * @param {HTMLFormElement} form
 * @param {LineComment} comment
 * @returns {Element | undefined}
 */
function boxOf(form, comment) {
	const id = idOf(comment);
	const number = comment.line > 0 ? `[data-new="${comment.line}"]` : `[data-old="${-comment.line}"]`;
	const numbers = form.querySelector(`.patch[data-path="${CSS.escape(comment.path)}"]`)?.querySelector(number);
	if (!(numbers instanceof HTMLElement) || idOf(commentAt(numbers)) !== id) return undefined;
	const below = numbers.parentElement?.nextElementSibling;
	if (below?.matches(".comment")) return below;
	const field = make("textarea", { rows: 1, ariaLabel: "Comment", placeholder: "What should change here?" });
	field.addEventListener("input", () =>
		edit(form, (draft) => Object.assign(draft.comments.find((c) => idOf(c) === id) ?? {}, { text: field.value })),
	);
	const box = make("div", { className: "comment" }, field, removeButton(form, id));
	numbers.parentElement?.after(box);
	return box;
}

/**
 * The list beside the buttons is what is sent, so it also has the comments whose lines are not on this page.
 * @param {HTMLFormElement} form
 * @param {LineComment[]} comments
 * @returns {void}
 */
function list(form, comments) {
	const shown = form.querySelector(".comments");
	const version = JSON.stringify(comments);
	if (!(shown instanceof HTMLElement) || shown.dataset.version === version) return;
	shown.dataset.version = version;
	const item = (/** @type {LineComment} */ comment) =>
		make(
			"li",
			{},
			make("code", { textContent: `${comment.path}:${Math.abs(comment.line)}` }),
			make("span", { textContent: comment.text }),
			make("input", { type: "hidden", name: "comment", value: JSON.stringify(comment) }),
			removeButton(form, idOf(comment)),
		);
	shown.replaceChildren(...comments.filter(({ text }) => text.trim()).map(item));
}

/**
 * @param {Element | null | undefined} field
 * @param {string} text
 * @returns {void}
 */
function fill(field, text) {
	if (field instanceof HTMLTextAreaElement && field.value !== text) field.value = text;
}

/**
 * @param {HTMLFormElement} form
 * @returns {void}
 */
function show(form) {
	const { text, comments } = load(form);
	fill(form.querySelector("[data-text]"), text);
	const unwanted = new Set(form.querySelectorAll(".comment"));
	for (const comment of comments) {
		const box = boxOf(form, comment);
		fill(box?.firstElementChild, comment.text);
		if (box) unwanted.delete(box);
	}
	for (const box of unwanted) box.remove();
	list(form, comments);
}

/** @returns {void} */
function showAll() {
	for (const form of document.forms) if (form.dataset.draft) show(form);
}

document.addEventListener("input", ({ target }) => {
	if (!(target instanceof HTMLTextAreaElement && target.matches("[data-text]") && target.form)) return;
	edit(target.form, (draft) => (draft.text = target.value));
});

document.addEventListener("click", ({ target }) => {
	if (!(target instanceof HTMLButtonElement && target.matches(".line > *") && target.form)) return;
	const comment = commentAt(target);
	edit(target.form, ({ comments }) => comments.some((c) => idOf(c) === idOf(comment)) || comments.push(comment));
	boxOf(target.form, comment)?.querySelector("textarea")?.focus();
});

document.addEventListener("acted", (event) => {
	if (!(event instanceof CustomEvent) || !event.detail.button.matches("[data-sends]")) return;
	localStorage.removeItem(`draft:${event.detail.form.dataset.draft}`);
	showAll();
});

document.addEventListener("followed", showAll);
showAll();
