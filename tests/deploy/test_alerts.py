import re
import subprocess

import pytest
import yaml
from prometheus_client import generate_latest

from choicebo_engine.notices.notice import WORDING
from choicebo_server.errors import Reason
from choicebo_server.telemetry.metrics import Metrics
from tests.support.kubernetes import CHART

pytestmark = pytest.mark.deploy

ALERTS = CHART / "files/alerts.yaml"
RULES = {rule["alert"]: rule for rule in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]}

# An hour of a healthy server, a sample a minute, with the small mishaps that must wake nobody.
ONCE = "0x30 1x29"
HEALTHY = {
    "choicebo_workers{}": "2x60",
    "choicebo_store_up{}": "1x57 0 1 1",
    "choicebo_store_warnings{}": "0x60",
    'choicebo_store_errors_total{operation="append"}': "0x57 3x2",
    'choicebo_calls_total{method="Tell",reason=""}': "0+60x60",
    'choicebo_calls_total{method="Tell",reason="INVALID_FIELD"}': "0+5x60",
    'choicebo_calls_total{method="Ask",reason="OVERLOADED"}': "0x57 40x2",
    'choicebo_calls_total{method="Ask",reason="FIT_TIMED_OUT"}': ONCE,
    'choicebo_worker_restarts_total{cause="died"}': ONCE,
    'choicebo_call_seconds_bucket{method="Tell",le="0.01"}': "0+60x60",
    'choicebo_call_seconds_bucket{method="Tell",le="5.0"}': "0+60x60",
    'choicebo_call_seconds_bucket{method="Tell",le="+Inf"}': "0+60x60",
    'choicebo_reload_failed{what="tokens"}': "0x58 1x1",
    "choicebo_fits_out_of_memory_total{}": "0x60",
    'choicebo_watches_total{code="DRIFT"}': "0x10 3x49",  # long since corrected
    'choicebo_watches_total{code="CORRECTED"}': "0+1x60",
    'choicebo_watches_total{code="DRIFT_HARMLESS"}': "0+1x60",
    "process_start_time_seconds{}": ONCE,
    'process_start_time_seconds{job="another"}': "0+1x60",
}
FAULTS = {
    "ChoiceboDown": ("choicebo_workers{}", "2x30"),
    "ChoiceboStoreDown": ("choicebo_store_up{}", "1x50 0x9"),
    "ChoiceboStoreFailing": ('choicebo_store_errors_total{operation="append"}', "0+1x60"),
    "ChoiceboStoreUnsafe": ("choicebo_store_warnings{}", "1x60"),
    "ChoiceboStudyUnreadable": ('choicebo_calls_total{reason="STUDY_DAMAGED"}', "0x55 1x4"),
    "ChoiceboInternalErrors": ('choicebo_calls_total{reason="INTERNAL"}', "0x55 1x4"),
    "ChoiceboOverloaded": ('choicebo_calls_total{method="Ask",reason="OVERLOADED"}', "0+1x60"),
    "ChoiceboFitsTimingOut": (
        'choicebo_calls_total{method="Ask",reason="FIT_TIMED_OUT"}',
        "0x50 3x9",
    ),
    "ChoiceboWorkersFailing": ('choicebo_worker_restarts_total{cause="died"}', "0x50 3x9"),
    "ChoiceboOutOfMemory": ("choicebo_fits_out_of_memory_total{}", "0x55 1x4"),
    "ChoiceboRestarting": ("process_start_time_seconds{}", "0x30 1x20 2x8"),
    "ChoiceboTellsSlow": ('choicebo_call_seconds_bucket{method="Tell",le="0.01"}', "0+50x60"),
    "ChoiceboReloadFailed": ('choicebo_reload_failed{what="tokens"}', "0x50 1x9"),
    "ChoiceboProductionDrifted": ('choicebo_watches_total{code="DRIFT"}', "0x55 1x4"),
}


def promtool(*arguments):
    result = subprocess.run(["promtool", *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def scenario(series, firing):
    return {
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in series.items()],
        "promql_expr_test": [
            {
                "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
                "eval_time": "60m",
                "exp_samples": [{"labels": f'{{alertname="{a}"}}', "value": 1} for a in firing],
            }
        ],
    }


def test_each_fault_fires_its_alert_alone_and_a_healthy_server_fires_none(tmp_path):
    promtool("check", "rules", ALERTS)
    assert set(FAULTS) == set(RULES)
    scenarios = [scenario(HEALTHY | dict([fault]), [alert]) for alert, fault in FAULTS.items()]
    suite = {"rule_files": [str(ALERTS)], "tests": [scenario(HEALTHY, []), *scenarios]}
    (tmp_path / "suite.yaml").write_text(yaml.safe_dump(suite))
    promtool("test", "rules", tmp_path / "suite.yaml")


def test_alerts_use_only_metrics_and_reasons_that_exist():
    exposed = re.findall(r"# TYPE (\w+)", generate_latest(Metrics().registry).decode())
    expressions = " ".join(rule["expr"] for rule in RULES.values())
    names = {name.removesuffix("_bucket") for name in re.findall(r"choicebo_\w+", expressions)}
    assert names <= set(exposed)
    assert set(re.findall(r"\b[A-Z][A-Z_]+\b", expressions)) <= {*Reason.__members__, *WORDING}


def test_the_docs_explain_every_alert_and_metric(pytestconfig):
    page = (pytestconfig.rootpath / "docs/server.md").read_text()
    assert set(re.findall(r"`(Choicebo\w+)`", page)) == set(RULES)
    for family in Metrics().registry.collect():
        if family.name.startswith("choicebo_"):
            assert f"`{family.name.removeprefix('choicebo_')}" in page
