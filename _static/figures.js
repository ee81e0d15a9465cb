// Opens a figure in a dialog when it is clicked.
document.addEventListener("DOMContentLoaded", () => {
  const dialog = document.createElement("dialog");
  dialog.className = "figure-dialog";
  dialog.ariaLabel = "Enlarged figure";
  dialog.innerHTML =
    '<button type="button" class="book-button">Close</button><div tabindex="0"></div>';
  dialog.onclick = () => dialog.close();
  document.body.append(dialog);

  for (const images of document.querySelectorAll(".figure-images")) {
    const button = document.createElement("button");
    Object.assign(button, { type: "button", className: "figure-zoom", title: "Enlarge" });
    button.onclick = () => {
      const image = [...images.children].find((child) => child.checkVisibility());
      dialog.lastChild.replaceChildren(image.cloneNode());
      dialog.showModal();
    };
    images.replaceWith(button);
    button.append(images);
  }
});
