// Keeps the token of the server's link in local storage, which no other port can read.

/**
 * Moves the token that signing in has left in the fragment out of sight.
 * @returns {void}
 */
function keepToken() {
	const token = new URLSearchParams(location.hash.slice(1)).get("token");
	if (!token) return;
	localStorage.setItem("token", token);
	history.replaceState(null, "", location.pathname + location.search);
}

/**
 * Tries the kept token on an address that the cookie does not cover: one that was typed, or a bookmark.
 * @returns {Promise<void>}
 */
async function signInAgain() {
	const url = new URL(location.href);
	const token = localStorage.getItem("token");
	if (!token) return;
	url.searchParams.set("token", token);
	// Not by going there, which would leave the token in the address of a picture.
	const response = await fetch(url, { method: "HEAD" });
	if (response.status !== 401) location.replace(response.url);
}

keepToken();
if (document.querySelector("[data-locked]")) await signInAgain();
