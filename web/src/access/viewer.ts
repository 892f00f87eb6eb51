import type { RightsFragment, Role } from "../api/generated";

export const roles: Role[] = ["VIEWER", "ANALYST", "DEVELOPER", "ADMIN"];

let current: RightsFragment = { name: "", role: null, runsCode: false, projects: [] };

/** The shell sets this before it shows any page. The server checks every right; pages only offer less. */
export function setViewer(rights: RightsFragment): void {
  current = rights;
}

export function viewer(): RightsFragment {
  return current;
}

export function isServerAdmin(): boolean {
  return current.role === "ADMIN";
}

export function administeredProjects(): string[] {
  return current.projects.filter(({ role }) => role === "ADMIN").map(({ project }) => project);
}

/** The project that a form starts with: the default one, unless the viewer has a stronger role elsewhere. */
export function homeProject(): string {
  const rank = (role: Role | null): number => (role ? Math.min(roles.indexOf(role), roles.indexOf("DEVELOPER")) : -1);
  const home = { project: "default", role: current.role };
  return current.projects.reduce((best, other) => (rank(other.role) > rank(best.role) ? other : best), home).project;
}
