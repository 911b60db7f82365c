"""Checking many cameras, a fifth of them hung: Nora beside ffprobe, and her replies meanwhile."""

import argparse
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from nora.errors import NoraError
from tests.support.appliance import Appliance
from tests.support.cameras import Rtsp, hung_camera, inventory

FFPROBES_AT_ONCE = 16
STREAMS = 8  # Each is read as many cameras, as a recorder's would be.
QUESTION = "is the NAS up?"


def memory_mib(processes):
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


def reply_ms(client):
    start = time.perf_counter()
    assert client.say(QUESTION, wait=True) == "The NAS is up."
    elapsed = time.perf_counter() - start
    time.sleep(0.1)
    return elapsed * 1000


def make_nora(home, urls, timeout):
    files = {"cameras.csv": inventory(**urls), "hosts.csv": "name,address\nNAS,127.0.0.1\n"}
    return Appliance(home, f"[cameras]\ntimeout = {timeout}", files)


def measure_nora(home, urls, truth, timeout):
    with make_nora(home, urls, timeout) as nora:
        with nora.start().client() as client:
            idle, rest = [reply_ms(client) for _ in range(50)], memory_mib(nora.processes())
            busy, peak, found = [], rest, {}

            def check():
                with nora.client() as other:
                    start = time.monotonic()
                    found["goal"] = other.start("check the cameras").wait()
                    found["seconds"] = time.monotonic() - start

            (checking := threading.Thread(target=check)).start()
            while checking.is_alive():
                busy.append(reply_ms(client))
                if len(busy) % 5 == 0:
                    peak = max(peak, memory_mib(nora.processes()))
        verdicts = {s["name"]: s["verdict"] for s in found["goal"]["findings"]["results"]}
    wrong = sum(verdicts[n] != truth[url] for n, url in urls.items())
    seconds = found["seconds"]
    print(f"Nora     {seconds:.1f} s, {seconds / timeout:.2f} timeouts, {wrong} wrong")
    print(f"memory   {rest:.0f} MiB at rest, {peak:.0f} MiB at the peak (no speech models)")
    for name, times in (("idle", idle), ("checking", busy)):
        p50, p95 = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(f"typed reply, {name}: p50 {p50:.1f} ms, p95 {p95:.1f} ms")
    return seconds


def measure_spoken(home, urls, timeout, checking):
    """The checks are called directly, one after another, so that no summary is spoken."""
    from benchmarks.spoken import percentile, reply_latencies, summary

    peak = 0

    def check():
        with suppress(NoraError), nora.client() as client:
            while True:
                client.call("cameras.check")

    def during():
        nonlocal peak
        if checking:
            threading.Thread(target=check, daemon=True).start()
        while nora.process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, memory_mib(nora.processes()))
            time.sleep(1.3)

    with make_nora(home, urls, timeout) as nora:
        times = reply_latencies(nora, [f"Nora, {QUESTION}"] * 10, during)
    print(f"spoken reply, {'checking' if checking else 'idle'}: {summary(times)}; {peak:.0f} MiB")
    return percentile(times)


def measure_ffprobe(urls, truth, timeout):
    """It is asked for one decoded frame, which is less than Nora looks at."""

    def works(url):
        command = ["ffprobe", "-v", "error", "-rtsp_transport", "tcp", "-select_streams", "v"]
        command += ["-show_entries", "stream=codec_name,width,height,pix_fmt", url]
        with suppress(subprocess.TimeoutExpired):
            return b"yuv" in subprocess.run(command, capture_output=True, timeout=timeout).stdout
        return False

    start = time.monotonic()
    with ThreadPoolExecutor(FFPROBES_AT_ONCE) as pool:
        wrong = sum(
            ok != (truth[url] == "healthy")
            for url, ok in zip(urls, pool.map(works, urls), strict=True)
        )
    seconds = time.monotonic() - start
    print(f"ffprobe  {seconds:.1f} s, {FFPROBES_AT_ONCE} at a time, {wrong} wrong")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=200)
    parser.add_argument("--timeout", type=float, default=10)
    parser.add_argument("--size", default="1280x720")
    parser.add_argument("--scene", default="moving", choices=["moving", "still"])
    parser.add_argument("--no-ffprobe", action="store_true")
    parser.add_argument("--spoken", action="store_true", help="measure spoken replies instead")
    args = parser.parse_args()
    video = {"size": tuple(map(int, args.size.split("x"))), "keyframe_every": 20}
    with Rtsp() as rtsp, hung_camera() as hung, tempfile.TemporaryDirectory() as folder:
        streams = [rtsp.publish(f"s{n}", args.scene, **video) for n in range(STREAMS)]
        stuck = {hung.url: "hangs", rtsp.publish("stalled", "stalled"): "no frames"}
        truth = dict.fromkeys(streams, "healthy") | stuck
        urls = {
            f"unit {n}": list(stuck)[n % 2] if n % 5 == 4 else streams[n % STREAMS]
            for n in range(args.cameras)
        }
        print(f"{args.cameras} cameras, H.264 {args.size}, a keyframe every 2 s")
        if args.spoken:
            idle = measure_spoken(Path(folder, "idle"), urls, args.timeout, checking=False)
            busy = measure_spoken(Path(folder, "busy"), urls, args.timeout, checking=True)
            print(f"replies take {busy / idle:.2f} times as long during a check")
            return
        ours = measure_nora(Path(folder, "home"), urls, truth, args.timeout)
        if shutil.which("ffprobe") and not args.no_ffprobe:
            theirs = measure_ffprobe(list(urls.values()), truth, args.timeout)
            print(f"Nora is {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
