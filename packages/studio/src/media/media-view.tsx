import "./media.css";
import type { Media } from "@graph/runtime";
import { mediaIn } from "@graph/spec/plan";
import {
  type ReactElement,
  type ReactNode,
  type RefObject,
  useContext,
  useEffect,
  useRef,
  useState,
} from "react";
import { Button, IconButton } from "../ui/controls.tsx";
import { Exact } from "../ui/exact.tsx";
import { bytes, count } from "../ui/format.ts";
import { MediaRun, save } from "./transfer.ts";
import { type Kind, kindOf, usePreview } from "./use-preview.ts";

/** A larger one is fetched only when the reader asks. */
const LARGEST_UNASKED = 16 * 2 ** 20;
const PAGE = 12;

/** Whether it has ever been in view. One in a closed disclosure has not. */
function useSeen(element: RefObject<HTMLElement | null>): boolean {
  const [isSeen, setSeen] = useState(false);
  useEffect(() => {
    if (isSeen || !element.current) return;
    const observer = new IntersectionObserver((entries) =>
      setSeen(entries.some((each) => each.isIntersecting)),
    );
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [element, isSeen]);
  return isSeen;
}

interface PlayerProps {
  kind: Kind;
  name: string;
  url: string | undefined;
  onError(): void;
}

function Player({ kind: Tag, name, url, onError }: PlayerProps): ReactElement {
  if (Tag !== "image") return <Tag controls src={url} aria-label={name} onError={onError} />;
  return <div className="media-picture">{url && <img src={url} alt={name} onError={onError} />}</div>;
}

/** One file: its picture or player, its name, and a way to save it. `children` are further buttons. */
export function MediaView({ media, children }: { media: Media; children?: ReactNode }): ReactElement {
  const { name, mediaType, size } = media;
  const run = useContext(MediaRun);
  const frame = useRef<HTMLElement>(null);
  const kind = kindOf(media);
  const [isAsked, setAsked] = useState(size <= LARGEST_UNASKED);
  const { url, error } = usePreview(media, useSeen(frame) && isAsked && kind !== undefined);
  const [isUnreadable, setUnreadable] = useState(false);
  const [saveError, setSaveError] = useState<Error>();
  const verb = kind === "image" ? "show" : "play";
  const problem = (saveError ?? error)?.message ?? (isUnreadable && `This browser cannot ${verb} it.`);
  return (
    <figure ref={frame} className="media">
      {kind && isAsked && !error && !isUnreadable && (
        <Player {...{ kind, name, url }} onError={() => setUnreadable(true)} />
      )}
      <figcaption className="row">
        <span className="grow">
          <span className="media-name">
            <Exact text={name} />
          </span>
          <span className="muted small">
            <Exact text={mediaType} /> · {bytes(size)}
          </span>
          {problem && <span className="muted small">{problem}</span>}
        </span>
        {kind && !isAsked && (
          <Button isHarmless aria-label={`Load ${name}`} onClick={() => setAsked(true)}>
            Load
          </Button>
        )}
        <IconButton
          isHarmless
          icon="download"
          label={`Download ${name}`}
          onClick={() => save(media, run).then(() => setSaveError(undefined), setSaveError)}
        />
        {children}
      </figcaption>
    </figure>
  );
}

export const keyOfMedia = ({ id, name }: Media): string => `${id} ${name}`;

/** Each file that a value holds, at any depth. Nothing, if it holds none. */
export function MediaList({ value }: { value: unknown }): ReactElement | undefined {
  const [shown, setShown] = useState(PAGE);
  const all = mediaIn(value);
  if (all.length === 0) return undefined;
  return (
    <div className="media-list">
      {all.slice(0, shown).map((media) => (
        <MediaView key={keyOfMedia(media)} media={media} />
      ))}
      {all.length > shown && (
        <Button isHarmless variant="ghost" onClick={() => setShown(shown + PAGE)}>
          Show more of {count(all.length, "file")}
        </Button>
      )}
    </div>
  );
}
