export interface Point {
  x: number;
  y: number;
}

export interface Rectangle extends Point {
  width: number;
  height: number;
}

export interface Words {
  text: string;
  width: number;
}

export interface Route {
  path: string;
  arrow: string;
  /** Around its middle. */
  label?: Point & Words;
}
