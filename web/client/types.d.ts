// The headless chat that the widget draws. `getChat(site)` in index.js gives a page's one instance.

import type { AgentOptions, Choice, Question, Source } from "../pagehand.d.ts";

export type { AgentOptions, Choice, Question, Source };

/** A chat at a glance, as Python stored it. `updated` is in seconds since 1970. */
export interface Head {
  version: 1;
  id: string;
  title: string;
  updated: number;
  position: number;
  status: "idle" | "running" | "waiting" | "needs_model";
  model: string | null;
  queue: Prompt[];
  questions: Question[];
}

export interface Prompt {
  prompt_id: string;
  text: string;
}

/** An item that changes is replaced by a new object with the same `n`, which is its index. */
export type Item = { n: number } & (
  | { kind: "user"; text: string; prompt_id: string }
  | { kind: "assistant"; text: string; reasoning: string; model: string }
  | {
      kind: "tool";
      call_id: string;
      name: string;
      agent: string;
      depth: number;
      arguments: string;
      state: "pending" | "running" | "waiting" | import("../pagehand.d.ts").Outcome;
      result: string;
      sources: Source[];
    }
  | ({
      kind: "ending";
      /** What had been shown of an answer that was then stopped or broke off. */
      draft?: { text: string; model: string } | null;
    } & import("../pagehand.d.ts").Failure)
);

export interface Problem {
  /**
   * - start: Python did not start. crashed: its worker keeps dying. For both, offer `retry()`.
   * - refused: a prompt was not accepted (too long, or too many are waiting).
   * - damaged, newer: the stored chat cannot be read, and is left as it is. Offer `newChat()`.
   * - sign_in: the sign-in with OpenRouter failed.
   */
  code: "start" | "crashed" | "refused" | "damaged" | "newer" | "sign_in";
  /** In English, with the cause and the remedy. */
  message: string;
  /** A prompt that was not accepted, to put back into the text box. */
  text?: string;
  /** Why, by prompt id. */
  refusals?: Record<string, string | null>;
}

export type Provider = "openrouter" | "openai" | "anthropic" | "gemini" | "local";

/** `keep` remembers a key beyond this tab. */
export type InferenceChoice =
  | { provider: "site" }
  | { provider: "listed"; id: string }
  | { provider: Provider; model: string; key?: string; baseUrl?: string; keep?: boolean };

/** The visitor's choice, without its key. `id` is what heads and items call it, once known. */
export interface Chosen {
  provider: Provider | "listed";
  id?: string;
  model?: string;
  baseUrl?: string;
  keep?: boolean;
}

export interface ChatState {
  /** False until the stored transcript has been read, which needs no Python. */
  loaded: boolean;
  id: string;
  /** Null while the chat is empty. */
  head: Head | null;
  items: readonly Item[];
  /** The answer on its way. It is cleared in the same change that adds its item. */
  draft: { text: string; reasoning: string } | null;
  /** Prompts whose run has not begun, oldest first. Until `saved`, Python has yet to confirm it. */
  pending: (Prompt & { saved: boolean })[];
  /** The head's questions, less those whose answer is on its way. */
  questions: Question[];
  /** Whether there is something that `stop()` would end, in this tab or another. */
  busy: boolean;
  stopping: boolean;
  /** This tab's Python. The numbers are bytes, and `total` is 0 until it is known. */
  runtime: { phase: "off" | "loading" | "ready"; loaded: number; total: number };
  /** On "failed" nothing moves until `retrySave()` or `continueUnsaved()`, which gives "off". */
  saving: { status: "ok" | "failed" | "off"; message: string };
  error: Problem | null;
  inference: {
    /** What the owner allows: "openrouter", "key", "local", and the ids of listed models. */
    offered: string[];
    /** Null means the site's own model. */
    chosen: Chosen | null;
    /** The chat is paused, because its source is not available here. `choose()` moves it on. */
    needed: boolean;
  };
  /** Null until the encoder is wanted. `progress` is from 0 to 1. */
  semantic: {
    state: "idle" | "needs_consent" | "loading" | "ready" | "failed";
    bytes: number;
    progress: number;
  } | null;
}

/** `head` is null for a chat that is damaged or from a newer version. */
export interface ListedChat {
  id: string;
  head: Head | null;
}

/** Methods that return nothing never throw: what goes wrong shows in `state`. */
export interface Chat {
  readonly state: ChatState;
  /** Undefined until it has been fetched. */
  readonly manifest?: import("./python.js").Manifest;
  /** Calls `listener` after each change, maybe many times a frame. Returns how to stop. */
  subscribe(listener: () => void): () => void;
  /** Calls `listener` with each of the loop's events. Returns how to stop. */
  onEvent(listener: (event: import("../pagehand.d.ts").RunEvent) => void): () => void;
  /** The page's tools, instructions and inference. They replace those given before. */
  configure(options: AgentOptions): void;
  /** Starts Python ahead of the first prompt. */
  warm(): void;
  /** The encoder is then fetched after Python, ahead of the first prompt. */
  panelOpened(): void;

  /** Works at any time, and outlasts a navigation. Returns the prompt's id. */
  send(text: string): string;
  stop(): void;
  answer(questionId: string, choice: Choice): void;
  /** After a "start" or "crashed" error, carries on. At rest, asks the last prompt again. */
  retry(): void;
  dismissError(): void;
  retrySave(): void;
  continueUnsaved(): void;

  /** Stops the current run. The old chat stays in the list. */
  newChat(): void;
  open(id: string): void;
  /** Latest first. */
  list(): Promise<ListedChat[]>;
  /** These two reject with a message to show. */
  delete(id: string): Promise<void>;
  deleteAll(): Promise<void>;
  /** JSON text of one chat, or of all. */
  export(id?: string): Promise<string>;

  /** For this chat and new ones. Python checks it first, and may reject with a message to show. */
  choose(choice: InferenceChoice): Promise<void>;
  /** Leaves the page for OpenRouter. On the way back the key is fetched and chosen. */
  signIn(choice: { model: string; keep?: boolean }): Promise<void>;
  /** Forgets the choice and its key. A chat that used it pauses at its next request. */
  forget(): void;

  acceptSemantic(): void;
  declineSemantic(): void;
  /** Ends the worker. An unfinished run stays stored. */
  close(): void;
}
