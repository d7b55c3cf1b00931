"""A real Kubernetes cluster of one node, whose RuntimeClass `nvidia` gives out the stand-in GPU."""

import contextlib
import hashlib
import json
import platform
import secrets
import subprocess
from pathlib import Path

import pytest
from certificates import issue_to_client, make_certificates
from engine import busybox_files
from forge import forge
from machine import H100, Machine
from network import enclosed, in_private_network, own_cgroup, program, require_root
from packages import tar, write_tree
from product import shell
from registry import free_port
from toolkit_parts import runtime_program

NODE = "127.0.0.1"  # the name is also its address, at which the API server asks for logs
GPU = "nvidia.com/gpu"
MACHINE = Machine((H100, H100))
LABELS = {
    "nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3",
    "nvidia.com/gpu.count": "2",
    "nvidia.com/gpu.compute.major": "9",
    "nvidia.com/gpu.compute.minor": "0",
    "nvidia.com/cuda.driver-version.full": MACHINE.driver,
    "nvidia.com/cuda.runtime-version.full": "13.0",
}
BUSYBOX = "localhost/busybox:1"  # on the node from the start; it also holds each pod's namespaces

# The kubelet sets these at its start, and they hold for the whole machine.
KERNEL_SETTINGS = ["vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic"]
KERNEL_SETTINGS += ["kernel/panic_on_oops", "kernel/keys/root_maxkeys", "kernel/keys/root_maxbytes"]

# containerd insists on an address for eth0. This claims one, and so a pod has only its loopback.
NO_NETWORK = {
    "cniVersion": "0.3.1",
    "supportedVersions": ["0.3.1"],
    "interfaces": [{"name": "eth0"}],
    "ips": [{"version": "4", "interface": 0, "address": "127.0.0.1/8"}],
}


def cluster_tools():
    """The folder of the programs. Call it before the private network is entered."""
    require_root("a cluster")
    return forge("cluster") / "bin"


def flags(options):
    return [f"--{name}={value}" for name, value in options.items()]


def busybox_archive():
    """As `docker save` would write it."""
    layer = tar(busybox_files())
    config = {
        "os": "linux",
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
        "config": {"Env": ["PATH=/bin"], "Cmd": ["sleep", "inf"]},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [BUSYBOX], "Layers": ["layer.tar"]}]
    files = {"config.json": json.dumps(config), "manifest.json": json.dumps(manifest)}
    return tar({**files, "layer.tar": layer})


class Cluster:
    def __init__(self, enclosure):
        self.enclosure = enclosure
        self.folder = enclosure.folder
        self.keys = make_certificates(self.folder / "keys")
        self.port = free_port()
        self.server = f"https://127.0.0.1:{self.port}"
        self.authority = self.keys / "ca.pem"
        self.driver_folder = MACHINE.install(self.folder / "driver")
        self.kubeconfig = self.folder / "admin.kubeconfig"
        certificate, key = self.client_certificate("admin", "system:masters")
        cluster = {"server": self.server, "certificate-authority": str(self.authority)}
        user = {"client-certificate": str(certificate), "client-key": str(key)}
        config = {
            "clusters": [{"name": "tests", "cluster": cluster}],
            "users": [{"name": "admin", "user": user}],
            "contexts": [{"name": "tests", "context": {"cluster": "tests", "user": "admin"}}],
            "current-context": "tests",
        }
        self.kubeconfig.write_text(json.dumps({"apiVersion": "v1", "kind": "Config", **config}))

    def kubectl_command(self, *args):
        options = flags({"kubeconfig": self.kubeconfig, "cache-dir": self.folder / "kubectl"})
        return [cluster_tools() / "kubectl", *options, *args]

    def kubectl(self, *args, input=None):
        """As the administrator; it has to succeed. `input` is text, or an object to send."""
        text = json.dumps(input) if isinstance(input, dict) else input
        return shell(*self.kubectl_command(*args), input=text).strip()

    def try_kubectl(self, *args):
        """The output, or None after a failure."""
        result = subprocess.run(self.kubectl_command(*args), capture_output=True, text=True)
        return result.stdout if result.returncode == 0 else None

    def token(self, namespace, account):
        """For a service account that exists."""
        return self.kubectl("create", "token", account, f"--namespace={namespace}")

    def client_certificate(self, user, *groups):
        """The files of a certificate and its key. The user has no rights until a role is bound."""
        subject = "".join(f"/O={group}" for group in groups) + f"/CN={user}"
        return issue_to_client(self.keys, f"{secrets.token_hex(4)}-", subject)

    def load(self, archive):
        """Gives the node the images in a file from `docker save`."""
        self.enclosure.run("ctr", "--namespace=k8s.io", "images", "import", Path(archive).resolve())

    def start(self, name, options):
        self.enclosure.start(name, cluster_tools() / name, *flags(options))


def start_containerd(cluster):
    folder = cluster.folder
    runc = program("runc", "runc")
    network = {"cniVersion": "0.3.1", "name": "none", "plugins": [{"type": "none"}]}
    config = f"""
        version = 2
        disabled_plugins = ["io.containerd.internal.v1.opt"]
        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "{BUSYBOX}"
        restrict_oom_score_adj = true  # else no pod starts without CAP_SYS_RESOURCE
        [plugins."io.containerd.grpc.v1.cri".cni]
        bin_dir = "{folder}/cni/bin"
        conf_dir = "{folder}/cni/conf"
    """
    for handler, binary in {"runc": runc, "nvidia": folder / "nvidia-runtime"}.items():
        config += f"""
            [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.{handler}]
            runtime_type = "io.containerd.runc.v2"
            [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.{handler}.options]
            BinaryName = "{binary}"
        """
    files = {
        "containerd.toml": config,
        "nvidia-runtime": runtime_program(cluster.driver_folder),
        "cni/bin/loopback": Path(program("/usr/lib/cni/loopback", "containernetworking-plugins")),
        "cni/bin/none": f"#!/bin/sh\ncat >/dev/null\necho '{json.dumps(NO_NETWORK)}'\n",
        "cni/conf/none.conflist": json.dumps(network),
        "busybox.tar": busybox_archive(),
    }
    write_tree(folder, files)
    containerd = program("containerd", "containerd")
    cluster.enclosure.start("containerd", containerd, f"--config={folder}/containerd.toml")


def start_control_plane(cluster):
    folder, keys = cluster.folder, cluster.keys
    etcd = f"http://127.0.0.1:{free_port()}"
    storage = {
        "data-dir": folder / "etcd",
        "listen-client-urls": etcd,
        "advertise-client-urls": etcd,
        "listen-peer-urls": f"http://127.0.0.1:{free_port()}",
    }
    cluster.start("etcd", storage)
    api = {
        "etcd-servers": etcd,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": cluster.port,
        "endpoint-reconciler-type": "none",  # which alone allows a loopback address
        "tls-cert-file": keys / "server-cert.pem",
        "tls-private-key-file": keys / "server-key.pem",
        "client-ca-file": cluster.authority,
        "authorization-mode": "RBAC",
        "service-cluster-ip-range": "10.96.0.0/24",
        "service-account-issuer": cluster.server,
        "service-account-key-file": keys / "server-cert.pem",
        "service-account-signing-key-file": keys / "server-key.pem",
        "kubelet-preferred-address-types": "InternalIP",
        "kubelet-client-certificate": keys / "cert.pem",
        "kubelet-client-key": keys / "key.pem",
    }
    cluster.start("kube-apiserver", api)
    cluster.enclosure.wait_until(lambda: cluster.try_kubectl("get", "--raw=/readyz"), "the API")
    common = {"kubeconfig": cluster.kubeconfig, "leader-elect": "false", "secure-port": 0}
    cluster.start("kube-scheduler", common)
    controllers = {
        "root-ca-file": cluster.authority,
        "service-account-private-key-file": keys / "server-key.pem",
        "flex-volume-plugin-dir": folder / "volume-plugins",
    }
    cluster.start("kube-controller-manager", {**common, **controllers})


def start_kubelet(cluster, cgroup):
    for setting in KERNEL_SETTINGS:
        real, copy = Path("/proc/sys", setting), cluster.folder / setting.replace("/", ".")
        copy.write_text(real.read_text())
        cluster.enclosure.bind(copy, real)
    config = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "address": "127.0.0.1",
        "port": free_port(),
        "healthzPort": 0,
        "authentication": {
            "x509": {"clientCAFile": str(cluster.authority)},
            "webhook": {"enabled": False},
        },
        "authorization": {"mode": "AlwaysAllow"},
        "cgroupRoot": cgroup,
        "failSwapOn": False,
        "oomScoreAdj": 0,
        "makeIPTablesUtilChains": False,
        "resolvConf": "",
        "volumePluginDir": str(cluster.folder / "volume-plugins"),
        # However full the disk is, the node has to keep its pods and its loaded images.
        "imageGCHighThresholdPercent": 100,
        "evictionHard": {"memory.available": "100Mi"},
        "registerWithTaints": [{"key": GPU, "effect": "NoSchedule"}],
    }
    (cluster.folder / "kubelet.json").write_text(json.dumps(config))
    options = {
        "config": cluster.folder / "kubelet.json",
        "kubeconfig": cluster.kubeconfig,
        "hostname-override": NODE,
        "node-labels": ",".join(f"{name}={value}" for name, value in LABELS.items()),
    }
    cluster.start("kubelet", options)


def offer_gpus(cluster):
    cluster.enclosure.wait_until(lambda: cluster.try_kubectl("get", "node", NODE), "the node")
    gpus = {GPU: str(len(MACHINE.gpus))}
    patch = json.dumps({"status": {"capacity": gpus, "allocatable": gpus}})
    cluster.kubectl("patch", "node", NODE, "--subresource=status", "--type=merge", "-p", patch)
    runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "handler": "nvidia"}
    cluster.kubectl("create", "-f-", input={**runtime, "metadata": {"name": "nvidia"}})


def takes_pods(cluster):
    found = cluster.try_kubectl(
        "get", "-ojson", f"node/{NODE}", "serviceaccount/default", "configmap/kube-root-ca.crt"
    )
    if not found:
        return False
    node = json.loads(found)["items"][0]
    conditions = {one["type"]: one["status"] for one in node["status"]["conditions"]}
    taints = [taint["key"] for taint in node["spec"]["taints"]]
    return (
        conditions["Ready"] == "True" and taints == [GPU] and GPU in node["status"]["allocatable"]
    )


def require_controllers(cgroup):
    """Under cgroup v2 a new cgroup has only those that the top hands down."""
    listing = Path(f"/sys/fs/cgroup{cgroup}/cgroup.controllers")
    if listing.exists():
        missing = {"cpu", "cpuset", "memory", "pids"} - set(listing.read_text().split())
        if missing:
            pytest.skip(f"the kubelet needs the cgroup controllers {', '.join(sorted(missing))}")


@contextlib.contextmanager
def running_cluster(folder):
    """Runs in the caller's private network, and so pulls from registries on its loopback."""
    assert in_private_network(), "a cluster must not share the machine's network"
    folder.mkdir(parents=True, exist_ok=True)
    with own_cgroup() as cgroup, enclosed(folder) as enclosure:
        require_controllers(cgroup)
        # containerd and the kubelet keep their state and logs at the usual places.
        enclosure.hide("/var/lib", "/var/log")
        enclosure.run("mount", "--make-rshared", "/")
        cluster = Cluster(enclosure)
        start_containerd(cluster)
        start_control_plane(cluster)
        cluster.load(folder / "busybox.tar")
        start_kubelet(cluster, cgroup)
        offer_gpus(cluster)
        enclosure.wait_until(lambda: takes_pods(cluster), "a node that takes pods")
        yield cluster
