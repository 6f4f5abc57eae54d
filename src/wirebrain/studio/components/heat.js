export { HeatCanvas as default } from "/static/scale.js";
