export { type StoreCase, type StoreCaseOptions, storeCases } from "./store/suite.ts";
