tunedir = $(pkgdatadir)/yoke_tune
dist_tune_DATA = tools/yoke_tune/__init__.py tools/yoke_tune/campaign.py tools/yoke_tune/contests.py \
    tools/yoke_tune/job.py tools/yoke_tune/main.py tools/yoke_tune/progress.py tools/yoke_tune/search.py \
    tools/yoke_tune/space.py tools/yoke_tune/table.py tools/yoke_tune/tuner.py
