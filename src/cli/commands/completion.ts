import { quote } from "../../base/text.ts";
import { usageError, type Command } from "../command.ts";

export const SHELLS = ["bash", "zsh"] as const;

export const completionCommand: Command = {
  name: "completion",
  args: "<shell>",
  summary: "Print the script that completes commands in bash or zsh",
  examples: [
    "completion bash >> ~/.bashrc",
    "completion zsh >> ~/.zshrc",
    'completion zsh > "${fpath[1]}/_reverie"',
  ],
  async run({ out }, given: string) {
    const shell = SHELLS.find((known) => known === given);
    if (!shell) throw usageError(`There is no completion for ${quote(given)}.`, "Use bash or zsh.");
    const script = (await import("../completion/scripts.ts")).SCRIPTS[shell];
    out.result({ shell, script }, () => [script]);
  },
};
