// The box above the search hits ticks or clears them all.

const all = document.getElementById("tick-all");
if (all instanceof HTMLInputElement) {
  all.addEventListener("change", () => {
    for (const box of document.getElementsByName("hit")) {
      if (box instanceof HTMLInputElement) box.checked = all.checked;
    }
  });
}
