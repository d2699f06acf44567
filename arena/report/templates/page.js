document.getElementById("filter").addEventListener("input", (event) => {
  const wanted = event.target.value.toLowerCase();
  for (const name of document.querySelectorAll("tbody th")) {
    name.parentElement.hidden = !name.textContent.toLowerCase().includes(wanted);
  }
});
