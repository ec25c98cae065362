"""Rules on every route, reloading, and the metrics."""

import asyncio
import signal

from offenselab_lite.model import Model
from offenselab_lite.server.service import Service
from offenselab_lite.server.settings import Settings
from tests.keyword_model import Keywords, keyword_model
from tests.serving import ATTRIBUTES, BAYES, serving

POST = "What a z0rb you are, and that is the truth. Have a good day."
POLICY = "[policy]\nreview = 0.99\nremove = 0.999\n"


def test_sighup_takes_new_rules_and_a_bad_file_leaves_the_old(tmp_path):
    (rules := tmp_path / "rules.toml").write_text(POLICY)
    with serving(BAYES, ATTRIBUTES, f"--rules={rules}") as server:

        def judged():
            _, answer, headers = server.call("/v1/classify", {"posts": [POST]})
            assert headers["X-Offenselab-Checksum"] == answer["checksum"]
            return answer["results"][0]["outcome"], answer["checksum"]

        def reload(text):
            rules.write_text(text)
            server.process.send_signal(signal.SIGHUP)
            return next(line for line in server.process.stderr if "eloaded" in line)

        before = judged()
        assert "deny.hateful" in reload("[deny]\nhateful = 1")
        assert judged() == before
        announced = reload(f'{POLICY}[deny]\nhateful = ["zorb"]')
        outcome, checksum = judged()
        assert (before[0], outcome) == ("keep", "remove")
        assert checksum in announced
        assert checksum != before[1]

        [masked] = server.call("/v1/classify", {"posts": ["z0rb"], "mask": True})[1]["results"]
        assert masked["masked"] == "****"
        [result] = server.call("/v1/moderations", {"input": POST})[1]["results"]
        assert (result["categories"]["hate"], result["category_scores"]["hate"]) == (True, 1)
        asked = {"comment": {"text": POST}, "requestedAttributes": {"TOXICITY": {}}}
        _, answer, sent = server.call(
            "/v1alpha1/comments:analyze", asked | {"spanAnnotations": True}
        )
        assert answer["attributeScores"]["TOXICITY"]["summaryScore"]["value"] == 1
        assert sent["X-Offenselab-Checksum"] == checksum

        metrics = server.call("/metrics")[1]
    assert {
        'offenselab_verdicts_total{language="en",outcome="keep"} 2.0',
        'offenselab_verdicts_total{language="en",outcome="remove"} 3.0',
        'offenselab_labels_total{label="hateful",language="en"} 3.0',
        'offenselab_score_bucket{label="hateful",le="0.99"} 2.0',
        'offenselab_reloads_total{result="failed"} 1.0',
    } <= set(metrics.splitlines())
    assert "zorb" not in metrics.replace("0", "o")


def test_a_request_keeps_its_model_through_a_reload():
    service = Service(keyword_model(), Settings())
    begun = service.pinned()
    service.use(Model(Keywords()))
    outcomes = [asyncio.run(each.judge(["toxic"]))[0].outcome for each in (begun, service)]
    assert outcomes == ["remove", None]
