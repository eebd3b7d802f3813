"""The demo: a throwaway Label Studio with a project to look at."""
