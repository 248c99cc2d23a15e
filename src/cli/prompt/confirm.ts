import { confirm } from "@inquirer/prompts";

/** Only an explicit yes counts. Ctrl+C is a no. */
export async function isConfirmed(message: string): Promise<boolean> {
  try {
    return await confirm({ message, default: false });
  } catch (error) {
    if ((error as Error).name !== "ExitPromptError") throw error;
    return false;
  }
}
