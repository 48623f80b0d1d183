import type { Media } from "@graph/runtime";
import { useContext, useEffect, useState } from "react";
import { download, MediaRun } from "./transfer.ts";

export type Kind = "image" | "audio" | "video";

const SVG = "image/svg+xml";

/** Undefined for a type that is only offered as a download. A browser takes anything that ends in +xml for a page. */
export function kindOf({ mediaType }: Media): Kind | undefined {
  if (mediaType === SVG) return "image";
  return /^(image|audio|video)\/[\w.-]+$/.exec(mediaType)?.[1] as Kind | undefined;
}

/** An SVG may have scripts, which would run if it were opened in a tab. A `data:` address has no origin to run them in. */
function addressOf(bytes: Blob, type: string): Promise<string> {
  const typed = new Blob([bytes], { type });
  if (type !== SVG) return Promise.resolve(URL.createObjectURL(typed));
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(typed);
  });
}

/** An address that a player can take, once `isWanted`. It lasts as long as the component. */
export function usePreview({ id, mediaType }: Media, isWanted: boolean): { url?: string; error?: Error } {
  const run = useContext(MediaRun);
  const [state, setState] = useState<{ url?: string; error?: Error }>({});
  useEffect(() => {
    if (!isWanted) return;
    const gone = new AbortController();
    const address = download(id, run, gone.signal).then((bytes) => addressOf(bytes, mediaType));
    address.then(
      (url) => gone.signal.aborted || setState({ url }),
      (error: Error) => gone.signal.aborted || setState({ error }),
    );
    return () => {
      gone.abort();
      setState({});
      address.then(URL.revokeObjectURL, () => {});
    };
  }, [id, mediaType, run, isWanted]);
  return state;
}
