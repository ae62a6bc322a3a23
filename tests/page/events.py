"""Using a page as a browser does, but by its HTTP events alone."""

import json
import secrets

import httpx2


class Tab:
    def __init__(self, url, key="", headers=None):
        self.http = httpx2.Client(base_url=url, headers=headers, timeout=120, trust_env=False)
        config = self.http.get("config").raise_for_status().json()
        self.hash = secrets.token_hex(5)
        self.props = {each["id"]: each["props"] for each in config["components"]}
        self.values = {number: props.get("value") for number, props in self.props.items()}
        self.events = [event for event in config["dependencies"] if event["backend_fn"]]
        opening = next(event for event in self.events if any(name == "load" for _, name in event["targets"]))
        self.values[opening["inputs"][0]] = json.dumps({"key": key, "is_copy": False, "width": 99, "fragment": ""})
        self.run(opening)
        self.run(next(event for event in self.events if self.id_of("filled") in event["outputs"]))

    def id_of(self, name, after=None):
        """The first control with that label or element id, or the first that follows the one named `after`."""
        first = self.id_of(after) if after else 0
        named = (number for number, props in self.props.items() if name in (props.get("label"), props.get("elem_id")))
        return min(number for number in named if number >= first)

    def __getitem__(self, name):
        return self.values[self.id_of(name)]

    def __setitem__(self, name, value):
        self.values[self.id_of(name)] = value

    def post(self, path, body):
        content = json.dumps(body | {"session_hash": self.hash})  # as a browser does, it escapes a lone surrogate
        sent = self.http.post(f"gradio_api/{path}", content=content, headers={"content-type": "application/json"})
        return sent.raise_for_status().json()

    def run(self, event):
        body = {"data": [self.values[number] for number in event["inputs"]], "fn_index": event["id"]}
        if event["queue"]:
            self.post("queue/join", body)
            with self.http.stream("GET", "gradio_api/queue/data", params={"session_hash": self.hash}) as stream:
                messages = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
                answer = next(each for each in messages if each["msg"] == "process_completed")["output"]["data"]
        else:
            answer = self.post("run/predict", body)["data"]
        for number, value in zip(event["outputs"], answer, strict=True):
            is_update = isinstance(value, dict) and "__type__" in value
            self.values[number] = value.get("value", self.values[number]) if is_update else value
        return str(answer)

    def fire(self, number, name):
        """Run all that listens to that event of that control, and return the answers."""
        return " ".join(self.run(event) for event in self.events if [number, name] in event["targets"])

    def load(self, name):
        self["Load a tokenizer"] = str(name)
        self.fire(self.id_of("Load a tokenizer"), "submit")
        self.run(next(event for event in self.events if self.id_of("loading") in event["outputs"]))

    def type(self, text):
        request = {"key": self["key"], "filled": self["filled"], "text": text, "draws": True}
        return self.post(
            "component_server/", {"component_id": self.id_of("typing"), "fn_name": "answer", "data": request}
        )

    def upload(self, name, data):
        (path,) = self.http.post("gradio_api/upload", files={"files": (name, data)}).raise_for_status().json()
        return {"path": path, "orig_name": name, "meta": {"_type": "gradio.FileData"}}
