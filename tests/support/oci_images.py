"""Images as the OCI specification lays them out, made with no engine."""

import gzip
import hashlib
import io
import json
import tarfile

from packages import tar, zstd

MEDIA = "application/vnd.oci.image."
COMPRESSORS = {"": bytes, "+gzip": lambda data: gzip.compress(data, 1, mtime=0), "+zstd": zstd}


def digest_of(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def with_hard_link(files, path, original):
    """A tar archive of the files, and then a hard link."""
    buffer = io.BytesIO(tar(files or {"etc/": ""}))
    with tarfile.open(fileobj=buffer, mode="a") as archive:
        entry = tarfile.TarInfo(path.lstrip("/"))
        entry.type, entry.linkname = tarfile.LNKTYPE, original.lstrip("/")
        archive.addfile(entry)
    return buffer.getvalue()


class Blobs(dict):
    """{digest: bytes}. Its methods add to it, and return a descriptor."""

    def add(self, kind, content):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self[digest_of(data)] = data
        return {"mediaType": MEDIA + kind, "digest": digest_of(data), "size": len(data)}

    def image(self, *layers, env=(), compression="+gzip", architecture="amd64", compress=None):
        """Each layer, base first, is {path: content} or the bytes of a tar archive."""
        tars = [layer if isinstance(layer, bytes) else tar(layer) for layer in layers]
        compress = compress or COMPRESSORS[compression]
        platform = {"os": "linux", "architecture": architecture}
        config = {
            **platform,
            "config": {"Env": list(env)},
            "rootfs": {"type": "layers", "diff_ids": [digest_of(one) for one in tars]},
        }
        manifest = {
            "schemaVersion": 2,
            "mediaType": MEDIA + "manifest.v1+json",
            "config": self.add("config.v1+json", config),
            "layers": [self.add("layer.v1.tar" + compression, compress(one)) for one in tars],
        }
        return {**self.add("manifest.v1+json", manifest), "platform": platform}

    def index(self, *manifests):
        document = {"schemaVersion": 2, "mediaType": MEDIA + "index.v1+json"}
        return self.add("index.v1+json", {**document, "manifests": list(manifests)})

    def document(self, descriptor):
        return json.loads(self[descriptor["digest"]])

    def layers(self, image):
        return [layer["digest"] for layer in self.document(image)["layers"]]

    def layout(self, *manifests):
        """The files of an OCI layout."""
        return {
            **{f"blobs/sha256/{digest[7:]}": data for digest, data in self.items()},
            "index.json": json.dumps({"schemaVersion": 2, "manifests": list(manifests)}),
            "oci-layout": '{"imageLayoutVersion": "1.0.0"}',
        }


def oci_archive(path, *layers, **options):
    blobs = Blobs()
    path.write_bytes(tar(blobs.layout(blobs.image(*layers, **options))))
    return path


def docker_archive(path, *layers, architecture="amd64"):
    """As `docker save` wrote it up to version 24."""
    tars = [layer if isinstance(layer, bytes) else tar(layer) for layer in layers]
    files = {f"{digest_of(one)[7:]}/layer.tar": one for one in tars}
    rootfs = {"type": "layers", "diff_ids": [digest_of(one) for one in tars]}
    config = json.dumps({"os": "linux", "architecture": architecture, "rootfs": rootfs}).encode()
    name = digest_of(config)[7:] + ".json"
    manifest = [{"Config": name, "Layers": [f"{digest_of(one)[7:]}/layer.tar" for one in tars]}]
    path.write_bytes(tar({**files, name: config, "manifest.json": json.dumps(manifest)}))
    return path
