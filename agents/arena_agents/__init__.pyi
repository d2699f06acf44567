from .exporting.export import export as export
from .importers.epymarl import import_epymarl as import_epymarl
from .populations.exploiting import exploit as exploit
from .runs import export_run as export_run
from .studies.sweeping import sweep as sweep
from .training import train as train
