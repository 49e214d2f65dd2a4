this.classList.toggle('zoomed');
