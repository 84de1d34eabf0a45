// The shapes of the server's answers, as views.py makes them. Positions are in the media's pixels.

/** @typedef {[number, number]} Point */
/** @typedef {[number, number, number, number]} Box */
/** @typedef {[start: number, end: number]} Span Frames; the end is the one after the last. */
/** @typedef {[start: number, end: number, objects: string[], score: number | null]} Episode */
/** @typedef {[name: string, x1: number, y1: number, x2: number, y2: number]} NamedBox */
/** @typedef {{objects: NamedBox[], people: NamedBox[]}} FrameBoxes */
/** @typedef {{id: string, label: string, spans: Span[], jumps: number[]}} Track */
/** @typedef {{name: string, labels: Episode[], guesses: Episode[], spans: Span[]}} Person */
/** @typedef {{start: number, end: number, text: string}} Step */
/** @typedef {[start: number | null, end: number | null]} Times In milliseconds. */
/** @typedef {{name: string, box: Box | null, points: Point[] | null, times: Times}} Area */
/** @typedef {[x: number, y: number, startMs: number, durationMs: number]} Fixation */

/**
 * @typedef {object} Status
 * @property {string} generation
 * @property {number} revision
 * @property {number} saves
 * @property {boolean} saved
 * @property {string} unreadable
 * @property {string} writeError
 * @property {string} conflict
 */

/**
 * @typedef {object} Folder
 * @property {string} name
 * @property {string} path
 * @property {boolean} hasGaze
 * @property {boolean} hasBoxes
 * @property {{name: string, progress: number}[]} clips
 * @property {string} train
 * @property {string} analyze
 */

/**
 * @typedef {object} Media
 * @property {number} width
 * @property {number} height
 * @property {number[]} times
 * @property {number} duration
 * @property {number} chunk
 * @property {{name: string, fixations: Fixation[]}[]} trials
 */

/**
 * @typedef {object} State
 * @property {number} revision
 * @property {number} boxesRevision
 * @property {string} text
 * @property {string} subject
 * @property {Person[]} people
 * @property {Track[]} objects
 * @property {Step[]} steps
 * @property {Area[]} areas
 * @property {boolean} canUndo
 * @property {boolean} canRedo
 */

/**
 * Something that a key does, and a button too if it has a `place`.
 * @typedef {object} Command
 * @property {string[]} keys As `KeyboardEvent.key` names them, after any "Ctrl+" and "Shift+".
 * @property {string} shown The keys, as the page shows them.
 * @property {string} help
 * @property {(key: string) => unknown} run
 * @property {string} [label]
 * @property {"actions" | "shortcuts"} [place]
 * @property {() => boolean} [enabled]
 * @property {boolean} [videoOnly]
 */

/**
 * @typedef {object} Bar
 * @property {number} start
 * @property {number} end
 * @property {string} text
 * @property {string} kind Its classes.
 * @property {number | null} hue
 * @property {(side: 0 | 1, frame: number) => void} [moveEdge]
 */

/** @typedef {{head: Node[], bars: Bar[], kind: string, select?: () => void}} Lane */

/**
 * What the page does for one kind of folder: attended objects, or eye tracking.
 * @typedef {object} Mode
 * @property {Command[]} commands
 * @property {(clip: import("./clip.js").Clip) => Node[]} panel
 * @property {(clip: import("./clip.js").Clip) => unknown[]} panelShows It is drawn again only when these change.
 * @property {(clip: import("./clip.js").Clip) => Lane[]} lanes
 * @property {(clip: import("./clip.js").Clip) => void} draw Over the frame that is shown.
 * @property {(clip: import("./clip.js").Clip, event: PointerEvent) => void} press
 * @property {(clip: import("./clip.js").Clip, event: MouseEvent | null) => void} hover
 */

export {};
