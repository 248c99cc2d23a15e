import { useRef } from "preact/hooks";
import type { Project } from "../index.ts";
import { useResource, useTitle } from "./data/hooks.ts";
import { ALL_PROJECTS, go, link, route, type Route } from "./data/route.ts";
import { token } from "./data/token.ts";
import { useValue } from "./data/value.ts";
import { MemoryView } from "./memory/memory-view.tsx";
import { SessionView } from "./sessions/session-view.tsx";
import { Sidebar } from "./sessions/sidebar.tsx";
import { Shortcuts } from "./shortcuts.tsx";
import { Empty, Tabs } from "./ui/basics.tsx";

export function App() {
  const here = useValue(route);
  const key = useValue(token);
  if (!key) return <Locked />;
  const [section, id] = here.segments;
  return (
    <div class="app" key={key}>
      <Masthead here={here} />
      {section === "memory" ? (
        <MemoryView key={here.query.project} here={here} />
      ) : (
        <div class={`panes ${id ? "has-detail" : ""}`}>
          <Sidebar here={here} />
          <main>{id ? <SessionView key={id} id={id} here={here} /> : <Welcome />}</main>
        </div>
      )}
    </div>
  );
}

function Masthead({ here }: { here: Route }) {
  const { data } = useResource<{ items: Project[]; current: string }>("/projects");
  const help = useRef<HTMLDialogElement>(null);
  const inMemory = here.segments[0] === "memory";
  const { project } = here.query;
  const chosen = (inMemory && project === ALL_PROJECTS ? undefined : project) ?? data?.current;
  return (
    <header class="masthead">
      <a class="brand" href={link("/", { q: null })} aria-label="reverie">
        <img src="/assets/icon.svg" alt="" width={22} height={22} />
        <span>reverie</span>
      </a>
      <select
        aria-label="Project"
        value={chosen}
        onChange={({ currentTarget: { value } }) =>
          go(link(inMemory ? "/memory" : "/", { project: value }))
        }
      >
        {data?.items.map(({ id, name }) => (
          <option value={id}>{name}</option>
        ))}
        {data && !inMemory && <option value={ALL_PROJECTS}>All projects</option>}
      </select>
      <Tabs
        label="Sections"
        tabs={[
          { name: "Sessions", href: link("/"), isCurrent: !inMemory, shortcut: "s" },
          { name: "Memory", href: link("/memory"), isCurrent: inMemory, shortcut: "m" },
        ]}
      />
      <button class="quiet help" data-shortcut="?" onClick={() => help.current?.showModal()}>
        Shortcuts <kbd>?</kbd>
      </button>
      <dialog ref={help} aria-label="Shortcuts">
        <Shortcuts />
        <button onClick={() => help.current?.close()}>Close</button>
      </dialog>
    </header>
  );
}

function Welcome() {
  useTitle(undefined);
  return (
    <div class="centred">
      <Empty title="Choose a session">Read it, follow it live, or fork it at any turn.</Empty>
      <Shortcuts />
    </div>
  );
}

function Locked() {
  return (
    <main class="centred locked">
      <img src="/assets/icon.svg" alt="" width={44} height={44} />
      <Empty title="This page needs its token">
        Open the link that <code>reverie serve</code> printed when it started, which ends in{" "}
        <code>#token=…</code>. A link from an earlier start may no longer work.
      </Empty>
    </main>
  );
}
