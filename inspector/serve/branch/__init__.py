"""Branches: Codex goes on from an edited cell, in a fork of its thread."""

from inspector.workbench.control.branching import Branch, BranchPlan, PlanBranch
from inspector.workbench.workbench import Workbench


def add_branching(workbench: Workbench) -> None:
    """Makes a workbench take the commands of branching. The host is slow to import, so that waits for the first."""

    async def plan(command: PlanBranch) -> BranchPlan:
        from inspector.serve.branch.origin import find_branch_point

        return (await find_branch_point(workbench, command.session, command.cell, command.codex)).plan

    async def branch(command: Branch) -> str:
        from inspector.serve.branch.run import run_branch

        return await run_branch(workbench, command)

    workbench.add_handlers(PlanBranch.handled_by(plan) | Branch.handled_by(branch))
