// Small aids for the book's pages. Live figures have their own player.
addEventListener("DOMContentLoaded", () => {
  // Whatever must scroll sideways becomes a tab stop, so that a keyboard can scroll it too.
  const SCROLLERS = ".math, .pst-scrollable-table-container, .output, pre";
  const article = document.querySelector(".bd-article");

  function isTooWide(element) {
    if (!element.matches("span.math")) return element.scrollWidth > element.clientWidth + 1;
    const formula = element.querySelector("mjx-math");
    return formula?.offsetWidth > element.closest("p, li, td, th, div").clientWidth + 1;
  }

  function markScrollers() {
    const elements = [...article.querySelectorAll(SCROLLERS)];
    const tooWide = elements.map(isTooWide);
    elements.forEach((element, i) => {
      element.classList.toggle("fn-scrolls", tooWide[i] && !element.matches("pre"));
      if (tooWide[i]) element.tabIndex = 0;
      else element.removeAttribute("tabindex");
    });
  }

  // The article changes size when maths is typeset, a solution opens or the window is resized.
  new ResizeObserver(() => requestAnimationFrame(markScrollers)).observe(article);

  // A figure moves quicker if the browser skips the sections that are out of sight. It is told to
  // only once it has seen their heights, so that links and the scroll bar stay true.
  async function skipUnseenSections() {
    const sections = [...article.querySelectorAll("section > section")];
    for (const section of sections) section.classList.remove("fn-skippable");
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
    // Skipping also clips, which would hide a note in the margin.
    const tidy = sections.filter((section) => section.scrollWidth <= section.clientWidth);
    for (const section of tidy) section.classList.add("fn-skippable");
  }

  let width;
  const widthWatcher = new ResizeObserver(([{ contentRect }]) => {
    if (width !== contentRect.width) requestAnimationFrame(skipUnseenSections);
    width = contentRect.width;
  });
  if (article.querySelector(".fn-figure")) widthWatcher.observe(article);

  // The gallery fetches a GIF only when asked to play it.
  for (const card of document.querySelectorAll(".fn-card")) {
    const play = card.querySelector("[data-gif]");
    const copy = card.querySelector(".fn-credit button");
    const image = card.querySelector("img");
    const still = image.src;
    play?.addEventListener("click", () => {
      const start = image.src === still;
      image.src = start ? play.dataset.gif : still;
      play.textContent = start ? "Stop" : "Play";
    });
    copy.addEventListener("click", async () => {
      const credit = copy.previousElementSibling;
      getSelection().selectAllChildren(credit);
      await navigator.clipboard.writeText(credit.textContent);
      copy.textContent = "Copied";
    });
  }
});
