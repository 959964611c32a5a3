// Reads the files again as soon as an option changes what they would give.

document.addEventListener("change", ({ target }) => {
  if (target instanceof Element && target.closest("[data-changes-preview]"))
    document.getElementById("update")?.click();
});
