"""Nav2's ways to ask for motion: `goal_pose` and four actions."""

import concurrent.futures
import itertools
import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import ComputePathToPose, FollowWaypoints, NavigateThroughPoses, NavigateToPose
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.executors import Executor
from rclpy.node import Node
from rclpy.task import Future

from lyapnav import stack
from lyapnav.planning.routing import NoRoute
from lyapnav.ros import convert, nav2, qos, supervisor
from lyapnav.ros.bus import Bus
from lyapnav.ros.correction import LISTEN_FIRST
from lyapnav.ros.goals import Goals
from lyapnav.world.messages import NO_GOAL, Feedback, Reason, Result
from lyapnav.world.settings import Settings

Point = tuple[float, float]
Preview = Callable[[Point | None, Point], concurrent.futures.Future]

DONE = Result(NO_GOAL, Reason.REACHED, "")
CANCELLED = Result(NO_GOAL, Reason.CANCELLED, "The goal was cancelled.")
PREEMPTED = Result(NO_GOAL, Reason.PREEMPTED, "A newer goal took over.")


class Navigator:
    """The actions appear only once every node has compiled and joined the graph, so `wait_for_server` means ready."""

    def __init__(self, bus: Bus, node: Node, settings: Settings, preview: Preview) -> None:
        self._bus, self._node, self._preview = bus, node, preview
        self._executor = cast(Executor, node.executor)
        self._clerk = concurrent.futures.ThreadPoolExecutor(1)  # Writing out a long path would hold up the robot.
        self._speed = min(settings.max_speed, settings.robot.drive.max_speed)
        self._awaited = [supervisor.NAME, *(declaration.name for declaration in stack.nodes(settings))]
        self._incomplete_at, self._quiet = time.monotonic(), LISTEN_FIRST * settings.slam
        self._goals = Goals(bus, node, settings.charger)
        self._servers: list[ActionServer] = []
        node.create_subscription(PoseStamped, "goal_pose", self._on_goal_pose, qos.RELIABLE)
        bus.chores.append(self._open_when_ready)

    @property
    def active(self) -> bool:
        return bool(self._servers)

    def _open_when_ready(self) -> None:
        if not self._bus.neighbours().issuperset(self._awaited):
            self._incomplete_at = time.monotonic()
        elif time.monotonic() - self._incomplete_at >= self._quiet:
            self._bus.chores.remove(self._open_when_ready)
            self._servers = [
                ActionServer(self._node, kind, name, execute, cancel_callback=self._on_cancel)
                for kind, name, execute in (
                    (NavigateToPose, "navigate_to_pose", self._to_pose),
                    (NavigateThroughPoses, "navigate_through_poses", self._through_poses),
                    (FollowWaypoints, "follow_waypoints", self._follow_waypoints),
                    (ComputePathToPose, "compute_path_to_pose", self._compute_path),
                )
            ]
            self._goals.announce()

    def _on_goal_pose(self, pose: PoseStamped) -> None:
        if self.active:
            self._goals.send(pose, [pose])
        else:
            self._goals.refuse(Reason.BAD_GOAL, "The stack is still starting; send the goal again in a moment.")

    def _on_cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        self._goals.cancel(handle)
        return CancelResponse.ACCEPT

    async def _to_pose(self, handle: ServerGoalHandle) -> NavigateToPose.Result:
        feedback = partial(self._report, handle, NavigateToPose.Feedback, self._bus.now())
        result = await self._drive(handle, [handle.request.pose], feedback)
        return nav2.explain(NavigateToPose.Result(), _finish(handle, result))

    async def _through_poses(self, handle: ServerGoalHandle) -> NavigateThroughPoses.Result:
        feedback = partial(self._report, handle, NavigateThroughPoses.Feedback, self._bus.now())
        result = await self._drive(handle, nav2.poses_of(handle.request), feedback)
        return nav2.explain(NavigateThroughPoses.Result(), _finish(handle, result), through_poses=True)

    async def _follow_waypoints(self, handle: ServerGoalHandle) -> FollowWaypoints.Result:
        """As in Nav2, a waypoint that cannot be reached is listed as missed, and the rest are still driven."""
        poses = nav2.poses_of(handle.request)
        first, loops = (getattr(handle.request, name, 0) for name in ("goal_index", "number_of_loops"))
        if first >= len(poses):
            refusal = await self._goals.refuse(
                Reason.BAD_GOAL, f"There is no waypoint {first}; {len(poses)} were given."
            )
            explained = nav2.explain(FollowWaypoints.Result(), _finish(handle, refusal))
            return nav2.fill(explained, error_code=nav2.NO_VALID_WAYPOINTS)
        missed, ending = {}, DONE
        self._goals.owner = handle
        for index in itertools.islice(itertools.cycle(range(len(poses))), first, (loops + 1) * len(poses)):
            feedback = partial(_report_waypoint, handle, index)
            result = await self._drive(handle, [poses[index]], feedback) if self._goals.owner is handle else PREEMPTED
            if result.reason in (Reason.CANCELLED, Reason.PREEMPTED, Reason.CLOCK_RESET):
                ending = result
                break
            if result.reason != Reason.REACHED:
                missed[index] = nav2.missed_waypoint(index, poses[index], result)
                await self._executor.create_task(lambda: None)  # Endless bad waypoints must not keep out a cancel.
        return nav2.explain(FollowWaypoints.Result(missed_waypoints=list(missed.values())), _finish(handle, ending))

    async def _compute_path(self, handle: ServerGoalHandle) -> ComputePathToPose.Result:
        request, answer, began = handle.request, ComputePathToPose.Result(), time.monotonic()
        try:
            start = self._place(request.start) if request.use_start else None
            points = await self._awaitable(self._preview(start, self._place(request.goal)))
        except NoRoute as error:
            return nav2.explain(answer, _finish(handle, Result(NO_GOAL, error.reason, str(error))))
        header = convert.to_header(self._bus.now(), self._bus.frames.map)
        answer.path = await self._awaitable(self._clerk.submit(convert.to_path, points, header))
        goal = self._bus.frames.in_map(request.goal.header.frame_id, request.goal.pose)
        if not math.isnan(goal.yaw):
            answer.path.poses[-1].pose.orientation = convert.to_quaternion(goal.yaw)
        answer.planning_time = convert.to_duration(time.monotonic() - began)
        return nav2.explain(answer, _finish(handle, DONE))

    def _place(self, pose: PoseStamped) -> Point:
        try:
            return self._bus.frames.in_map(pose.header.frame_id, pose.pose)[:2]
        except ValueError as error:
            raise NoRoute(Reason.NOT_LOCALISED, f"A pose cannot be placed on the map: {error}.") from error

    async def _awaitable(self, search: concurrent.futures.Future) -> Any:
        done = Future()
        search.add_done_callback(done.set_result)
        search.add_done_callback(lambda _: self._executor.wake())
        await done
        return search.result()

    async def _drive(
        self, handle: ServerGoalHandle, poses: list[PoseStamped], feedback: Callable[[Feedback], None]
    ) -> Result:
        return CANCELLED if handle.is_cancel_requested else await self._goals.send(handle, poses, feedback)

    def _report(self, handle: ServerGoalHandle, kind: type, began: float, feedback: Feedback) -> None:
        now = self._bus.now()
        message = nav2.fill(
            kind(),
            current_pose=convert.to_pose_stamped(feedback.pose, convert.to_header(now, self._bus.frames.map)),
            navigation_time=convert.to_duration(now - began),
            estimated_time_remaining=convert.to_duration(feedback.distance_remaining / self._speed),
            number_of_recoveries=min(feedback.replans, 2**15 - 1),
            distance_remaining=feedback.distance_remaining,
            number_of_poses_remaining=min(feedback.poses_remaining, 2**15 - 1),
        )
        handle.publish_feedback(message)


def _report_waypoint(handle: ServerGoalHandle, index: int, _: Feedback) -> None:
    handle.publish_feedback(FollowWaypoints.Feedback(current_waypoint=index))


def _finish(handle: ServerGoalHandle, result: Result) -> Result:
    if result.reason == Reason.REACHED:
        handle.succeed()
    elif handle.is_cancel_requested:
        handle.canceled()
    else:
        handle.abort()
    return result
