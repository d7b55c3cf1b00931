"""A registry on loopback that does on request what a real one does only now and then."""

import json

from oci_images import Blobs
from scripted_server import Answer, ScriptedServer


class ScriptedRegistry(ScriptedServer):
    """With `tokens`, it wants a bearer token from its /token, as Docker Hub does."""

    def __init__(self, tokens=False):
        super().__init__()
        self.realm = f"http://{self.address}/token" if tokens else None
        self.realm_for_bad_tokens = None
        self.grants_token = lambda request: True
        self.token_field = "token"
        self.valid_tokens = set()
        self.blobs = Blobs()
        self.tags = {}
        self.scripts = {}
        self.requests = []

    def publish(self, descriptor, tag="latest"):
        """Returns the image's name."""
        self.tags[tag] = descriptor["digest"]
        return f"{self.address}/team/app:{tag}"

    def script(self, ending, *answers):
        """The next requests for a path with this ending get these answers, one each.

        An answer may be a function, which is called for it then.
        """
        self.scripts[ending] = list(answers)

    def asked(self, ending):
        return [request for request in self.requests if request.path.endswith(ending)]

    def answer(self, request):
        self.requests.append(request)
        if request.path != "/token" and not self.admits(request):
            realm = (request.authorization and self.realm_for_bad_tokens) or self.realm
            challenge = f'Bearer realm="{realm}",service="a,b",scope="repository:team/app:pull"'
            return Answer(401, headers={"WWW-Authenticate": challenge})
        for ending, answers in self.scripts.items():
            if answers and request.path.endswith(ending):
                answer = answers.pop(0)
                return answer() if callable(answer) else answer
        return self.token(request) if request.path == "/token" else self.content(request)

    def admits(self, request):
        return not self.realm or request.authorization.removeprefix("Bearer ") in self.valid_tokens

    def token(self, request):
        if not self.grants_token(request):
            return Answer(401)
        token = f"token-{len(self.requests)}"
        self.valid_tokens.add(token)
        return Answer(200, json.dumps({self.token_field: token}).encode())

    def content(self, request):
        if request.path == "/v2/":
            return Answer(200, b"{}")
        name = request.path.rpartition("/")[2]
        digest = self.tags.get(name, name)
        if digest not in self.blobs:
            return Answer(404, b'{"errors": [{"message": "manifest unknown"}]}')
        return Answer(200, self.blobs[digest], {"Docker-Content-Digest": digest})
