// Previous, play, next and a slider, over positions from 0 to a last one.

class Stepper {
  constructor(box, show, label = (at, last) => `${at} of ${last}`) {
    Object.assign(this, { show, label, at: 0, last: 0, timer: null, memory: memoryOf(box.id) });
    [this.previous, this.player, this.next, this.slider, this.output] = box.children;
    this.previous.onclick = () => this.choose(this.at - 1);
    this.next.onclick = () => this.choose(this.at + 1);
    this.slider.oninput = () => this.choose(this.slider.valueAsNumber);
    this.player.onclick = () => (this.timer ? this.pause() : this.play());
    box.onkeydown = (event) => {
      const change = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (change && event.target !== this.slider) this.choose(this.at + change);
    };
  }

  /** Start at `at`, unless the page was reloaded while it stepped through the same `subject`. */
  reset(last, at, subject) {
    const kept = this.memory.read();
    this.subject = JSON.stringify(subject);
    this.slider.max = this.last = last;
    this.choose(kept.subject === this.subject ? kept.at : at);
  }

  choose(at) {
    this.pause();
    this.go(at);
  }

  go(at) {
    this.slider.value = this.at = Math.max(0, Math.min(at, this.last));
    // Not `disabled`, which would take the keyboard's focus away at either end.
    this.previous.ariaDisabled = this.at === 0;
    this.next.ariaDisabled = this.at === this.last;
    this.output.value = `${this.output.dataset.noun} ${this.label(this.at, this.last)}`;
    this.memory.write({ subject: this.subject, at: this.at });
    this.show(this.at);
  }

  play() {
    this.go(this.at === this.last ? 0 : this.at + 1);
    if (this.at === this.last) return;
    this.player.textContent = "Pause";
    const pace = Math.max(120, Math.min(900, 20000 / this.last));
    this.timer = setInterval(() => {
      this.go(this.at + 1);
      if (this.at === this.last) this.pause();
    }, pace);
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    this.player.textContent = "Play";
  }
}
