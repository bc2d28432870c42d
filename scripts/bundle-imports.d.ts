// What bundle.mjs makes of imports that are not JavaScript.

declare module "*.css" {
  const minifiedText: string;
  export default minifiedText;
}

declare module "*.wasm" {
  const relativeUrl: string;
  export default relativeUrl;
}
