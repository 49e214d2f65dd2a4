// On a slider: show the frame that it points at.
const frames = this.closest('figure').querySelectorAll('img');
frames.forEach((frame, i) => frame.style.display = i == this.value ? '' : 'none');
this.ariaValueText = frames[this.value].dataset.value;
this.parentNode.querySelector('output').value = this.ariaValueText;
