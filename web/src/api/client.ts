import {
  QueryClient,
  useInfiniteQuery,
  useMutation,
  useQuery,
  type UseMutationResult,
  type UseQueryOptions,
  type UseQueryResult,
} from "@tanstack/react-query";
import type { TypedDocumentString } from "./generated";

export const queryClient = new QueryClient({
  defaultOptions: {
    // The server is often on this machine, so being offline says nothing about it.
    queries: { retry: false, refetchOnWindowFocus: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

export const signedOutKey = ["signedOut"];

export const unreachable = "The server does not answer. Check that it is running.";

/** An error from the API, with MaxCompute's code if it has one. */
export class ApiError extends Error {
  readonly code: string | undefined;

  constructor({ message, extensions }: ErrorEntry) {
    super(message);
    this.code = extensions?.code;
  }
}

interface ErrorEntry {
  message: string;
  extensions?: { code?: string };
}

/** Reads the answer of any route, and throws its error message if it has one. */
export function parseAnswer(status: number, text: string): unknown {
  if (status === 401) queryClient.setQueryData(signedOutKey, true);
  let body: { error?: string | null; errors?: ErrorEntry[] } | undefined;
  try {
    body = JSON.parse(text) as typeof body;
  } catch {
    // Plain text, as from a proxy, is itself the message.
  }
  if (body?.errors?.[0]) throw new ApiError(body.errors[0]);
  if (status >= 400) throw new Error(body?.error ?? (text.trim() || `The server answered ${status}.`));
  return body;
}

export async function send(method: string, path: string, body?: object, signal?: AbortSignal): Promise<unknown> {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body), signal }).catch(
    (cause: unknown) => {
      throw signal?.aborted ? cause : new Error(unreachable, { cause });
    },
  );
  return parseAnswer(response.status, await response.text());
}

export async function request<Data, Variables>(
  operation: TypedDocumentString<Data, Variables>,
  variables: NoInfer<Variables>,
  signal?: AbortSignal,
): Promise<Data> {
  const answer = await send("POST", "/graphql", { query: operation.toString(), variables }, signal);
  return (answer as { data: Data }).data;
}

export function queryKey<Data, Variables>(
  operation: TypedDocumentString<Data, Variables>,
  variables: Variables,
): unknown[] {
  return [operation.toString(), variables];
}

function queryOf<Data, Variables>(operation: TypedDocumentString<Data, Variables>, variables: Variables) {
  return {
    queryKey: queryKey(operation, variables),
    queryFn: ({ signal }: { signal: AbortSignal }) => request(operation, variables, signal),
  };
}

/** Like request, but an answer under a minute old will do, unless something was changed since. */
export function requestCached<Data, Variables>(
  operation: TypedDocumentString<Data, Variables>,
  variables: NoInfer<Variables>,
): Promise<Data> {
  return queryClient.query({ ...queryOf(operation, variables), staleTime: 60_000 });
}

export function useApi<Data, Variables>(
  operation: TypedDocumentString<Data, Variables>,
  variables: NoInfer<Variables>,
  options: Omit<UseQueryOptions<NoInfer<Data>>, "queryKey" | "queryFn"> = {},
): UseQueryResult<Data> {
  return useQuery<Data>({ ...queryOf(operation, variables), ...options });
}

/** Has everything on the page asked for again. */
export function refresh(): Promise<void> {
  return queryClient.invalidateQueries();
}

export function useChange<Data, Variables>(
  operation: TypedDocumentString<Data, Variables>,
): UseMutationResult<Data, Error, Variables> {
  return useMutation({ mutationFn: (variables: Variables) => request(operation, variables), onSuccess: refresh });
}

interface Connection<Node> {
  /** Missing where counting would mean reading everything. */
  totalCount?: number;
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

export interface Pages<Node> {
  data: { nodes: Node[]; totalCount: number | undefined } | undefined;
  error: Error | null;
  refetch: () => unknown;
  isFetching: boolean;
  /** Undefined after the last page. */
  loadMore: (() => void) | undefined;
}

/** Gathers the pages of the connection that `pick` finds in the operation's answer. */
export function usePages<Data, Variables extends { after?: string | null }, Node>(
  operation: TypedDocumentString<Data, Variables>,
  variables: NoInfer<Variables>,
  pick: (data: Data) => Connection<Node> | undefined,
  refetchInterval?: number,
): Pages<Node> {
  const query = useInfiniteQuery({
    queryKey: [...queryKey(operation, variables), "pages"],
    queryFn: async ({ pageParam: after, signal }) =>
      pick(await request(operation, { ...variables, after }, signal)) ?? null,
    initialPageParam: null as string | null,
    getNextPageParam: (page) => (page?.pageInfo.hasNextPage ? page.pageInfo.endCursor : null),
    refetchInterval,
  });
  const pages = query.data?.pages;
  return {
    data: pages && { nodes: pages.flatMap((page) => page?.nodes ?? []), totalCount: pages[0]?.totalCount },
    error: query.error,
    refetch: query.refetch,
    isFetching: query.isFetchingNextPage,
    loadMore: query.hasNextPage ? () => void query.fetchNextPage() : undefined,
  };
}
