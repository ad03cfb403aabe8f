"""The three ways to run Redis, each with the server that holds a given slot."""

import os
import signal
from contextlib import ExitStack, contextmanager, nullcontext

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from nextbasket.store.embedded import embedded_server
from tests.redis_servers import NODE_TIMEOUT_MS, RedisCluster, RedisServer, wait_until


class Single(ExitStack):
    faults = ()  # beyond those of every layout

    def __init__(self, folder):
        super().__init__()
        self._server = self.enter_context(RedisServer(folder / "redis"))
        self.options = ["--redis-url", self._server.url]

    def url(self):
        return nullcontext(self._server.url)

    def server(self, slot, service):
        return self._server


class Embedded(ExitStack):
    faults = ()
    options = ()

    def __init__(self, folder):
        super().__init__()
        self._data_dir = folder / "data"

    def url(self):
        """Joins the server, or starts it if the service has ended."""
        return embedded_server(self._data_dir)

    def server(self, slot, service):
        socket = str((self._data_dir / "redis" / "socket").resolve())
        client = self.enter_context(redis.Redis(unix_socket_path=socket, retry=Retry(NoBackoff(), 0)))
        return _EmbeddedServer(client, service.process)


class _EmbeddedServer:
    def __init__(self, client, parent):
        self.client, self._parent, self._pid = client, parent, client.info()["process_id"]

    def kill(self):
        self._parent.send_signal(signal.SIGSTOP)  # or it would restart the server before the outage can be seen
        os.waitpid(self._parent.pid, os.WUNTRACED)
        os.kill(self._pid, signal.SIGKILL)

    def start(self):
        self._parent.send_signal(signal.SIGCONT)

    def pause(self):
        os.kill(self._pid, signal.SIGSTOP)

    def resume(self):
        os.kill(self._pid, signal.SIGCONT)


class Cluster(ExitStack):
    """Three masters and three replicas."""

    faults = ("fail_over", "fail_over_to_stalled_replica", "reshard")

    def __init__(self, folder, elections=False):
        """With `elections` the nodes notice a dead master themselves. That takes longer than telling its replica."""
        super().__init__()
        self._cluster = self.enter_context(RedisCluster(folder / "redis", replicas=True))
        self._elections = elections
        self.options = ["--redis-url", self._cluster.url]

    def url(self):
        return nullcontext(self._cluster.url)

    def server(self, slot, service):
        return self._cluster.owner(slot)

    def move(self, slot):
        """Stops after each key."""
        masters = self._cluster.masters
        return self._cluster.move_slot(slot, masters[masters.index(self._cluster.owner(slot)) - 1])

    @contextmanager
    def failing_over(self, slot, stalled=False):
        """Inside, the slot's master is dead. Then its replica takes over, and it comes back as the replica.

        With `stalled`, the master lives on inside, and what it takes meanwhile never reaches the replica.
        """
        cluster = self._cluster
        place = cluster.masters.index(master := cluster.owner(slot))
        replica = cluster.replicas[place]
        wait_until(lambda: _replication(replica)["master_link_status"] == "up")
        written = _replication(master)["master_repl_offset"]  # with what it took while the replica was away
        wait_until(lambda: _replication(master).get("slave0", {}).get("offset", -1) >= written)
        if stalled:
            replica.pause()
            yield
            master.kill()
            replica.kill()  # if it only went on, it would find those writes in its socket
            replica.start()
        else:
            master.kill()
            yield
        if self._elections and not stalled:
            cluster.set_node_timeout(2_000)
        else:
            replica.cluster("FAILOVER", "TAKEOVER" if stalled else "FORCE")
        promoted = b"%s 127.0.0.1:%d" % (replica.cluster("MYID"), replica.port)

        def agrees(node):
            return any(promoted in line and b"master" in line for line in node.cluster("NODES").splitlines())

        wait_until(lambda: all(map(agrees, cluster.running())))
        cluster.set_node_timeout(NODE_TIMEOUT_MS)
        cluster.masters[place], cluster.replicas[place] = replica, master
        master.start()
        wait_until(lambda: agrees(master) and _replication(master)["role"] == "slave")


def _replication(node):
    return node.client.info("replication")
