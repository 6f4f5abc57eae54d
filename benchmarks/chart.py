"""The chart of how far Wirebrain is ahead of, or behind, the fastest peer."""


def draw_leads(leads: dict[str, float], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 1 + 0.27 * len(leads)), layout="constrained")
    axes, ratios = figure.subplots(), list(leads.values())
    colours = ["#0877bd" if ratio >= 1 else "#f59322" for ratio in ratios]
    titles = [title.replace("`", "") for title in leads]
    axes.barh(titles, [ratio - 1 for ratio in ratios], left=1, color=colours)
    for row, ratio in enumerate(ratios):
        axes.text(max(ratio, 1) * 1.05, row, f"{ratio:.1f}x", va="center", size=9)
    axes.set(xscale="log", xlim=(0.7, 1.6 * max(ratios)), ylim=(len(leads) - 0.5, -0.5))
    axes.set_xticks(ticks := [t for t in (1, 2, 5, 10, 20, 50) if t < max(ratios)], map(str, ticks))
    axes.set_xlabel("Times as fast as the fastest peer (named in brackets)")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.tick_params(labelsize=9)
    axes.minorticks_off()
    axes.spines[["top", "right", "left"]].set_visible(False)
    figure.savefig(path, dpi=100)
