// A unit's molecule in 3D. It draws only when a frame comes or the owner turns it, as the browser
// shares the unit's GPU.

import {element, fill, send, sentence} from './common.js';

const SOLVENT = /^(HOH|WAT|SOL|TIP\d?|SPC|NA|CL|K|SOD|CLA|POT)[+-]?$/i;
const MOST_ATOMS = 40000;
const STEPS_IN_MOVE = 10;
const ANGSTROMS_IN_NM = 10;
const RETRY_MS = 15000;

let library;

function loadLibrary() {
  library ??= new Promise((resolve, reject) => {
    const onload = () => resolve(window['3Dmol']);
    document.head.append(element('script', {src: '/3Dmol-min.js', onload, onerror: reject}));
  });
  return library;
}

/** Each is a line of the file, with its place among the frames' atoms. */
function atomsToShow(pdb) {
  const all = pdb.split('\n')
                  .filter((line) => /^(ATOM|HETATM)/.test(line))
                  .map((line, place) => ({line, place}));
  const isHeavy = ({line}) => !/^(H|EP)$/.test(line.slice(76, 78).trim());
  const solute =
      all.filter((atom) => isHeavy(atom) && !SOLVENT.test(atom.line.slice(17, 21).trim()));
  return (solute.length ? solute : all).slice(0, MOST_ATOMS);
}

/** About their middle, so that the molecule does not drift out of view. */
function centred(points) {
  const middle =
      [0, 1, 2].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
  return points.map((point) => point.map((value, axis) => value - middle[axis]));
}

export class Viewer {
  #isBusy = false;
  #notBefore = 0;

  constructor(figure) {
    this.figure = figure;
    this.stage = figure.querySelector('.stage');
    this.stage.addEventListener('keydown', (event) => this.#turn(event));
    new IntersectionObserver((entries) => {
      this.isInView = entries.at(-1).isIntersecting;
    }).observe(figure);
  }

  async follow(unit) {
    this.figure.hidden = !unit.topology;
    if (this.#isBusy || !unit.topology || !this.isInView || Date.now() < this.#notBefore) return;
    this.#isBusy = true;
    try {
      if (unit.topology !== this.topology) await this.#load(unit);
      if (unit.ticket !== this.ticket) Object.assign(this, {ticket: unit.ticket, frames: 0});
      await this.#takeFrame().catch(() => 'The unit has just ended, or a frame is half written.');
    } catch (failure) {
      this.#say(`It cannot be shown: ${failure.message ?? 'the viewer did not load'}.`);
      this.#notBefore = Date.now() + RETRY_MS;
    }
    this.stage.hidden = !this.model;
    this.#isBusy = false;
  }

  #say(text) { fill(this.figure.querySelector('figcaption'), sentence(text)); }

  async #load({ticket, topology}) {
    this.model = undefined;
    if (!this.viewer && !element('canvas', {}).getContext('webgl2'))
      throw new Error('this browser has no WebGL');
    const [mol, reply] = await Promise.all([loadLibrary(), send('topology', {ticket})]);
    const shown = atomsToShow(await reply.text());
    this.stage.hidden = false;
    this.viewer ??= mol.createViewer(this.stage, {backgroundAlpha: 0, antialias: true});
    this.viewer.clear();
    this.model = this.viewer.addModel(
        shown.map(({line}) => line).join('\n'), 'pdb', {keepH: true, altLoc: '*'});
    this.atoms = this.model.selectedAtoms({});
    this.places = shown.map(({place}) => place);
    const backbone = this.atoms.filter((atom) => atom.atom === 'CA' && !atom.hetflag);
    this.hasChain = backbone.length > 5;
    this.#place(centred(this.atoms.map(({x, y, z}) => [x, y, z])));
    this.viewer.zoomTo();
    this.viewer.render();
    this.topology = topology;
    this.#say('The structure that its run began with, until the first frame comes.');
  }

  #place(points) {
    this.points = points;
    for (const [index, [x, y, z]] of points.entries()) Object.assign(this.atoms[index], {x, y, z});
    const balls = {stick: {radius: 0.2}, sphere: {scale: 0.3}};
    const chain = {
      cartoon: {color: 'spectrum'},
      ...points.length < 1500 && { stick: {radius: 0.08} }
    };
    this.model.setStyle({}, this.hasChain ? chain : balls);
    this.model.setStyle({hetflag: true}, balls);
    this.viewer.render();
  }

  async #takeFrame() {
    const reply = await send('frame', {ticket: this.ticket, after: this.frames});
    const numbers = new Float32Array(await reply.arrayBuffer());
    if (numbers.length === 0) return;
    const from = this.points;
    const to = centred(this.places.map(
        (place) => [0, 1, 2].map((axis) => ANGSTROMS_IN_NM * numbers[3 * place + axis])));
    // An atom that has crossed the box, or a molecule that has turned, would pass through the rest.
    const isNear = from.every(
        (point, index) => Math.hypot(...point.map((value, axis) => value - to[index][axis])) < 6);
    const steps = isNear && !matchMedia('(prefers-reduced-motion)').matches ? STEPS_IN_MOVE : 1;
    for (let step = 1; step <= steps; step++) {
      this.#place(from.map(
          (point, index) =>
              point.map((value, axis) => value + (to[index][axis] - value) * step / steps)));
      await new Promise((resolve) => setTimeout(resolve, 60));
    }
    this.frames = Number(reply.headers.get('Frames'));
    this.#say(`Frame ${this.frames} of this unit. Drag it, or use the arrow keys, to turn it.`);
  }

  #turn(event) {
    const turn = {
      ArrowLeft: [-15, 'y'],
      ArrowRight: [15, 'y'],
      ArrowUp: [-15, 'x'],
      ArrowDown: [15, 'x']
    }[event.key];
    if (!turn || !this.viewer) return;
    event.preventDefault();
    this.viewer.rotate(...turn);
  }
}
