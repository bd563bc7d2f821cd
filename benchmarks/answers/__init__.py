"""How often a model answers rightly: alone, in LangChain and in Threadhand."""
