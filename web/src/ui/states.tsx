import { CircleAlert, Info, LoaderCircle, TriangleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Pages } from "../api/client";
import { number } from "./format";

export function Spinner(): ReactNode {
  return <LoaderCircle className="spinner" aria-hidden />;
}

export function Loading(): ReactNode {
  return (
    <div className="skeleton" role="status" aria-label="Loading" aria-busy>
      <span />
      <span />
      <span />
    </div>
  );
}

export function Empty(props: { icon: LucideIcon; title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <props.icon aria-hidden />
      <strong>{props.title}</strong>
      {props.children && <div>{props.children}</div>}
    </div>
  );
}

const noticeIcons = { info: Info, warning: TriangleAlert, error: CircleAlert };

export function Notice(props: { tone: keyof typeof noticeIcons; action?: ReactNode; children: ReactNode }): ReactNode {
  const Icon = noticeIcons[props.tone];
  return (
    <div className={`notice ${props.tone}`} role={props.tone === "error" ? "alert" : "status"}>
      <Icon aria-hidden />
      <div>{props.children}</div>
      {props.action}
    </div>
  );
}

export function Failure({ error, retry }: { error: Error | null; retry?: () => unknown }): ReactNode {
  return (
    error && (
      <Notice tone="error" action={retry && <button onClick={() => retry()}>Try again</button>}>
        {error.message}
      </Notice>
    )
  );
}

/** Shows a query's data, or that it is on its way, or why it is not. */
export function Loaded<Data>(props: {
  query: { data: Data | undefined; error: Error | null; refetch: () => unknown };
  children: (data: Data) => ReactNode;
}): ReactNode {
  const { data, error, refetch } = props.query;
  return (
    <>
      <Failure error={error} retry={refetch} />
      {data === undefined ? !error && <Loading /> : props.children(data)}
    </>
  );
}

export function Paged<Node>(props: {
  pages: Pages<Node>;
  empty: ReactNode;
  children: (nodes: Node[]) => ReactNode;
}): ReactNode {
  const { loadMore, isFetching } = props.pages;
  return (
    <Loaded query={props.pages}>
      {({ nodes, totalCount }) =>
        nodes.length === 0 ? (
          props.empty
        ) : (
          <>
            {props.children(nodes)}
            <div className="more">
              <span className="muted">
                {number(nodes.length)} {totalCount === undefined ? "shown" : `of ${number(totalCount)}`}
              </span>
              {loadMore && (
                <button onClick={loadMore} disabled={isFetching}>
                  {isFetching && <Spinner />} Show more
                </button>
              )}
            </div>
          </>
        )
      }
    </Loaded>
  );
}
