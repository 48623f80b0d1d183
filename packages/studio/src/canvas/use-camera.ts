import { useReactFlow } from "@xyflow/react";
import { type RefObject, useCallback, useEffect, useRef, useState } from "react";
import type { Layout } from "./layout.ts";

const MARGIN = 32;
/** Below this the labels cannot be read, so a large graph opens at its top. */
const READABLE = 0.7;
export const LEAST_ZOOM = 0.05;

export interface Camera {
  /** Shows the whole graph, however small. */
  fit(): void;
  /** The user has moved the view, which from now on stays where it is put. */
  hold(): void;
}

/** Keeps the graph in view as it and its frame change, and the node `focus` in any case. */
export function useCamera(frame: RefObject<HTMLElement | null>, layout: Layout, focus?: string): Camera {
  const flow = useReactFlow();
  const isHeld = useRef(false);
  const [{ width, height }, setSize] = useState({ width: 0, height: 0 });
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setSize(entry.contentRect));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, [frame]);

  const fitted = useCallback(
    (least: number) => {
      const room = Math.min((width - 2 * MARGIN) / layout.width, (height - 2 * MARGIN) / layout.height);
      const zoom = Math.max(least, Math.min(1, room));
      const [first] = layout.boxes.values();
      const middle = first && layout.width * zoom > width ? first.x + first.width / 2 : layout.width / 2;
      return { zoom, x: width / 2 - middle * zoom, y: Math.max(MARGIN, (height - layout.height * zoom) / 2) };
    },
    [layout, width, height],
  );

  useEffect(() => {
    if (width === 0) return;
    let view = isHeld.current ? flow.getViewport() : fitted(READABLE);
    const box = focus === undefined ? undefined : layout.boxes.get(focus);
    if (box) {
      const { zoom } = view;
      const [left, top] = [box.x * zoom + view.x, box.y * zoom + view.y];
      if (left < 0 || top < 0 || left + box.width * zoom > width || top + box.height * zoom > height) {
        view = {
          zoom,
          x: width / 2 - (box.x + box.width / 2) * zoom,
          y: height / 2 - (box.y + box.height / 2) * zoom,
        };
        // Or the next click, on a neighbour, would send the view back to the top.
        isHeld.current = true;
      }
    }
    void flow.setViewport(view);
  }, [flow, fitted, layout, focus, width, height]);

  return {
    fit() {
      const view = fitted(LEAST_ZOOM);
      isHeld.current = view.zoom < READABLE;
      void flow.setViewport(view);
    },
    hold: useCallback(() => {
      isHeld.current = true;
    }, []),
  };
}
