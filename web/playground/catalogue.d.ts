/** The snippets of the matrix, which `bundle.js` supplies. */
declare module "#catalogue" {
  const topics: { topic: string; differences: { summary: string; code: string }[] }[];
  export default topics;
}
