"""The peer: a bare FastAPI route that gives back what it is sent."""

import os

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()


class Said(BaseModel):
    text: str


@app.post("/api/v1/actions/echo")
async def echo(said: Said) -> Said:
    return said


uvicorn.run(app, port=int(os.environ["PORT"]), log_config=None, access_log=False)
