/**
 * @template {Element} E
 * @param {string} selector
 * @param {new () => E} type
 * @param {ParentNode} within
 * @returns {E[]}
 */
export function all(selector, type, within = document) {
  return [...within.querySelectorAll(selector)].flatMap((element) => (element instanceof type ? [element] : []));
}

/**
 * Handles an event on any element that matches, now or later.
 * @template {keyof DocumentEventMap} K
 * @template {Element} E
 * @param {K} name
 * @param {string} selector
 * @param {new () => E} type
 * @param {(element: E, event: DocumentEventMap[K]) => unknown} handle
 */
export function on(name, selector, type, handle) {
  document.addEventListener(name, (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element instanceof type) handle(element, event);
  });
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 * @returns {[string, string][]}
 */
export function fieldsOf(form, submitter = null) {
  return [...new FormData(form, submitter)].flatMap(([name, value]) => (typeof value === "string" ? [[name, value]] : []));
}

/**
 * @param {string} html
 * @param {string} id
 */
export function partOf(html, id) {
  return new DOMParser().parseFromString(html, "text/html").getElementById(id);
}
