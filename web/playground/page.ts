// What the parts of the page share.

export const VERSIONS = ["5.1", "5.2", "5.3", "5.4", "5.5"];

/** As in the matrix, whose results name it. */
export const FILE = "example.lua";

export const byId = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;

/** Children that are strings become text, so no output is ever read as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
